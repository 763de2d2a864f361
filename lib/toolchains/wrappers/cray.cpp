#include "support/system.h"
#include "toolchains/cuda/cuda.h"
#include "toolchains/gnu/gnu.h"
#include "toolchains/host_driver.h"
#include "toolchains/nvhpc/nvhpc.h"
#include "toolchains/wrappers/wrappers.h"

namespace accdoctor {
namespace {

void unwrap_cray(LinkPlan& plan, const Command& /*command*/, const InputFacts& facts,
                 DriverQueries& queries) {
  const Driver wrapper = plan.host_driver;
  const std::string environment = environment_variable("PE_ENV");
  const std::optional<Version> release = nvhpc_release(facts.files);
  const bool looks_like_nvhpc = release || find_option(plan.host_arguments, kNvhpcOnlyOptions) != nullptr;
  const bool nvhpc = environment.empty() ? looks_like_nvhpc : matches("NVIDIA NVHPC PGI", environment);
  plan.host_driver = driver_for(drivers::gcc, wrapper.language);
  if (nvhpc)
    plan.host_driver = {NvhpcSpelling(release).driver(wrapper.language), &drivers::nvhpc, wrapper.language};
  plan.stand_in = !nvhpc && environment != "GNU";
  if (plan.stand_in) plan.host_driver.program = wrapper.program;

  const std::optional<std::string>& libraries = queries.ask(wrapper.program, {"--cray-print-opts=libs"});
  const Words printed = shell_split(libraries.value_or(""));
  for (const Argument& argument : parse_arguments(Tool::compiler, printed)) {
    if (argument.role == Role::input || argument.role == Role::source) continue;
    plan.host_arguments.push_back(argument);
    append(plan.wrapper_words, argument.words);
  }

  // The loaded modules add more than is printed: languages' runtimes, and with a GPU target that GPU's.
  const bool has_gpu_target = matches("nvidia*", environment_variable("CRAY_ACCEL_TARGET"));
  for (const Runtime& row : all_runtimes()) {
    const bool is_cuda = row.id == runtime_ids::cudart || row.id == runtime_ids::cuda_driver;
    const bool is_language = row.id == runtime_ids::cxx || row.id == runtime_ids::gfortran;
    if (is_language || (is_cuda && (has_gpu_target || !libraries)) ||
        (plan.stand_in && row.supplier != Supplier::own_driver)) {
      plan.assumed_runtimes.push_back(row.id);
    }
  }
  if (nvhpc && has_gpu_target) append(plan.host_arguments, parse_arguments(Tool::compiler, {"-acc"}));
  if (plan.stand_in) return;
  plan.gaps.push_back(
      {GapKind::driver_libraries, wrapper.program,
       fmt::format(
           "taken for Cray's wrapper around {}; the loaded modules may add libraries that are not known",
           plan.host_driver.program)});
}

}  // namespace

// cc is a wrapper only on a Cray.
const DriverKind drivers::cray{.title = "Cray's wrapper",
                               .c_names = "cc",
                               .cxx_names = "CC",
                               .fortran_names = "ftn",
                               .variable_for_c = "CRAYPE_VERSION",
                               .unwrap = unwrap_cray,
                               .is_wrapper = true};

}  // namespace accdoctor
