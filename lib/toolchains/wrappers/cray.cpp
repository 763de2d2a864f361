#include <fmt/format.h>

#include "support/lists.h"
#include "support/system.h"
#include "toolchains/plan_steps.h"

namespace accdoctor {

void unwrap_cray(LinkPlan& plan, const InputFacts& facts, DriverQueries& queries) {
  const Driver wrapper = plan.host_driver;
  const std::string environment = environment_variable("PE_ENV");
  const bool looks_like_nvhpc =
      facts.nvhpc_release || find_option(plan.host_arguments, kNvhpcOnlyOptions) != nullptr;
  const bool nvhpc = environment.empty() ? looks_like_nvhpc : matches("NVIDIA NVHPC PGI", environment);
  plan.host_driver = gnu_driver(wrapper.language);
  if (nvhpc)
    plan.host_driver = {NvhpcSpelling(facts.nvhpc_release).driver(wrapper.language), DriverKind::nvhpc,
                        wrapper.language};
  plan.stand_in = !nvhpc && environment != "GNU";
  if (plan.stand_in) plan.host_driver.program = wrapper.program;

  const std::optional<std::string>& libraries = queries.ask(wrapper.program, {"--cray-print-opts=libs"});
  const Words printed = shell_split(libraries.value_or(""));
  for (const Argument& argument : parse_arguments(DriverKind::gnu, printed)) {
    if (argument.role == Role::input || argument.role == Role::source) continue;
    plan.host_arguments.push_back(argument);
    append(plan.wrapper_words, argument.words);
  }

  // The loaded modules add more than is printed: languages' runtimes, and with a GPU target that GPU's.
  const bool has_gpu_target = matches("nvidia*", environment_variable("CRAY_ACCEL_TARGET"));
  for (const Runtime& row : all_runtimes()) {
    const bool is_cuda = row.id == RuntimeId::cudart || row.id == RuntimeId::cuda_driver;
    const bool is_language = row.id == RuntimeId::cxx || row.id == RuntimeId::gfortran;
    if (is_language || (is_cuda && (has_gpu_target || !libraries)) ||
        (plan.stand_in && row.supplier != Supplier::nvhpc_driver)) {
      plan.assumed_runtimes.push_back(row.id);
    }
  }
  if (nvhpc && has_gpu_target) append(plan.host_arguments, parse_arguments(DriverKind::gnu, {"-acc"}));
  if (plan.stand_in) return;
  plan.gaps.push_back(
      {GapKind::driver_libraries, wrapper.program,
       fmt::format(
           "taken for Cray's wrapper around {}; the loaded modules may add libraries that are not known",
           plan.host_driver.program)});
}

}  // namespace accdoctor
