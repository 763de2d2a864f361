#include "gpu/recipe.h"
#include "support/error.h"
#include "support/permissions.h"
#include "support/system.h"
#include "toolchains/cuda/cuda.h"
#include "toolchains/edits.h"
#include "toolchains/host_driver.h"
#include "toolchains/installations.h"
#include "toolchains/llvm/llvm.h"
#include "toolchains/nvhpc/nvhpc.h"
#include "toolchains/wrappers/wrappers.h"

namespace accdoctor {
namespace {

constexpr std::string_view kNvhpcLibraries = "-lacchost -laccapi* *libacchost.* *libaccapi*";

/// The link's own options, and those that nvcc hands on.
Words options_of(const Command& command) {
  Words words;
  for (const Argument& argument : command.arguments) {
    const bool is_passed_on = argument.role == Role::host_options || argument.role == Role::linker;
    append(words, is_passed_on ? argument.values : argument.words);
    if (argument.role == Role::library) words.push_back("-l" + argument.values.back());
  }
  return words;
}

Words matching(const Words& words, std::string_view patterns) {
  const Words found = those_of(words, [&](const std::string& word) { return matches(patterns, word); });
  return found;
}

Words named_options(const Command& command, std::string_view patterns) {
  Words words;
  for (const Argument& argument : command.arguments) {
    if (matches(patterns, argument.name)) append(words, argument.words);
  }
  return words;
}

class Planner {
 public:
  Planner(const RecipeRequest& request, DriverQueries& queries)
      : request_(request), queries_(queries), archs_(request.gpus) {}

  RecipePlan plan() && {
    if (request_.link) read_link(request_.link->link);
    plan_.for_host = {"gcc", "-std=c99", "-O2", "-fPIC"};
    if (plan_.openacc) plan_openacc();
    if (plan_.cuda) plan_cuda();
    require("gcc", "its host code");
    return std::move(plan_);
  }

 private:
  static void require(const std::string& program, std::string_view part) {
    // Only the user, or the search for the HPC SDK, gives one by its path.
    if (program.find('/') != std::string::npos) permit_program(program);
    if (!find_program(program))
      throw InputError(
          "", fmt::format("the sample program needs {} for {}, and that is not on PATH. Build it where the "
                          "compilers are, with --build-only DIR, and then give --run DIR here",
                          program, part));
  }

  void read_link(const Command& command) {
    if (command.driver.kind == &drivers::linker || command.driver.kind == &drivers::nvlink ||
        find_option(command.arguments, "-r -dlink") != nullptr)
      throw InputError("", "--recipe needs a compiler's final link command, and this is not one");
    options_ = options_of(command);
    const LinkPlan link = plan_link(command, {.machine = this_machine()}, queries_);
    plan_.is_nvhpc = is_by_nvhpc(link) || !matching(options_, kNvhpcLibraries).empty();
    plan_.openacc = (is_by_nvhpc(link) && !matching(options_, "-acc -acc[=:]* -ta[=:]*").empty()) ||
                    !matching(options_, kNvhpcLibraries).empty() || contains(options_, "-fopenacc");
    plan_.cuda = (plan_.openacc && !request_.only_what_it_uses) || command.driver.kind == &drivers::nvcc ||
                 (is_by_nvhpc(link) && nvhpc_mode(link).cuda) ||
                 !matching(options_, "-lcudart* *libcudart*").empty();
    const bool wants_openacc = request_.language != Language::unknown || !request_.compiler.empty();
    if (!plan_.openacc && (wants_openacc || !plan_.cuda))
      throw InputError("", fmt::format("the link has no OpenACC flag (-fopenacc or -acc){}",
                                       plan_.cuda ? " for --lang or --compiler to try"
                                                  : " and no CUDA, so there is nothing to try"));
    if (is_by_nvhpc(link) && !nvhpc_mode(link).archs.empty()) archs_ = nvhpc_mode(link).archs;
    const bool is_wrapper = command.driver.kind->is_wrapper;
    if (is_by_nvhpc(link) == plan_.is_nvhpc && link.host_driver.kind != &drivers::clang)
      own_driver_ = is_wrapper ? command.driver : link.host_driver;
    if (request_.language == Language::unknown)
      plan_.language = command.driver.kind == &drivers::nvcc ? Language::cxx : command.driver.language;
  }

  Driver given_compiler() {
    const std::optional<Driver> driver = identify_driver(request_.compiler);
    if (!driver || driver->kind == &drivers::nvcc || driver->kind == &drivers::linker ||
        driver->kind == &drivers::nvlink || driver->kind == &drivers::clang)
      throw InputError("", "--compiler " + request_.compiler +
                               ": give an OpenACC compiler of GCC's or NVHPC's, such as gfortran or nvc++, "
                               "or its MPI wrapper");
    if (request_.language != Language::unknown && request_.language != driver->language)
      throw InputError("", "--compiler " + request_.compiler + " does not compile the language of --lang");
    plan_.is_nvhpc =
        plan_link({.program = {driver->program}, .driver = *driver}, {.machine = this_machine()}, queries_)
            .host_driver.kind == &drivers::nvhpc;
    return *driver;
  }

  Driver choose_compiler() {
    if (!request_.compiler.empty()) return given_compiler();
    if (request_.language != Language::unknown) plan_.language = request_.language;
    if (own_driver_ && own_driver_->language == plan_.language) return *own_driver_;
    const Words nvhpc_names{NvhpcSpelling(std::nullopt).driver(plan_.language),
                            NvhpcSpelling(Version{}).driver(plan_.language)};
    // Without a link to follow, the compiler is the one that the user's modules have put on PATH.
    if (!request_.link)
      plan_.is_nvhpc =
          any_of(nvhpc_names, [](const std::string& name) { return find_program(name).has_value(); });
    if (!plan_.is_nvhpc) return driver_for(drivers::gcc, plan_.language);
    return {find_nvhpc_driver(nvhpc_names, "", std::nullopt).value_or(nvhpc_names.front()), &drivers::nvhpc,
            plan_.language};
  }

  void plan_openacc() {
    const Driver compiler = choose_compiler();
    require(compiler.program, "OpenACC");
    plan_.language = compiler.language;
    plan_.for_openacc = {compiler.program, "-O2", "-fPIC"};
    append(plan_.for_openacc, plan_.is_nvhpc ? nvhpc_flags(compiler) : gcc_flags(compiler));
  }

  [[nodiscard]] Words nvhpc_flags(const Driver& compiler) const {
    Words flags = matching(options_, "-acc -acc[=:]* -ta[=:]* -gpu=* -cuda -Mcuda -Mcuda=*");
    if (matching(flags, "-acc* -ta*").empty())
      append(flags,
             NvhpcSpelling::of_driver(compiler, std::nullopt).flags({runtime_ids::nvhpc_openacc}, archs_));
    return flags;
  }

  Words gcc_flags(const Driver& compiler) {
    constexpr int kFirstWithArchMap = 12;
    constexpr Arch kNewestOfGcc12{80};
    Words flags{"-fopenacc"};
    append(flags, matching(options_, "-foffload*"));
    const bool can_name_target =
        leading_number(queries_.ask(compiler.program, {"-dumpversion"}).value_or("")) >= kFirstWithArchMap;
    if (!can_name_target || !matching(flags, "*-misa=* *-march*").empty()) return flags;
    // GCC's default is older than a current ptxas accepts.
    const Arch oldest = archs_.empty() ? oldest_arch(toolkit_beside(queries_, "ptxas").value_or(Version{}))
                                       : std::ranges::min(archs_);
    if (oldest.number != 0)
      flags.push_back("-foffload-options=nvptx-none=-march-map=" +
                      to_string(std::min(Arch{oldest.number}, kNewestOfGcc12)));
    return flags;
  }

  void plan_cuda() {
    const Command* nvcc = nullptr;
    if (request_.link && request_.link->link.driver.kind == &drivers::nvcc) nvcc = &request_.link->link;
    if (request_.link && request_.link->device_link) nvcc = &*request_.link->device_link;
    plan_.for_cuda = {nvcc == nullptr ? "nvcc" : nvcc->driver.program, "-O2", "-Xcompiler", "-fPIC"};
    require(plan_.for_cuda.front(), "CUDA");
    append(plan_.for_cuda, nvcc == nullptr ? arch_options(archs_)
                                           : named_options(*nvcc, std::string(kArchOptions) +
                                                                      " -ccbin -allow-unsupported-compiler"));
    if (plan_.openacc) plan_.for_cuda.emplace_back("-DRECIPE_OPENACC");
    if (!matching(options_, "-gpu*[=,:]unified*").empty()) plan_.for_cuda.emplace_back("-DRECIPE_UNIFIED");
    plan_.for_host.emplace_back("-DRECIPE_CUDA");
    if (plan_.openacc) plan_.for_openacc.emplace_back("-DRECIPE_CUDA");
  }

  const RecipeRequest& request_;
  DriverQueries& queries_;
  std::vector<Arch> archs_;
  Words options_;
  std::optional<Driver> own_driver_;  // the link's, if it can compile the OpenACC side
  RecipePlan plan_;
};

}  // namespace

RecipePlan plan_recipe(const RecipeRequest& request, DriverQueries& queries) {
  return Planner(request, queries).plan();
}

}  // namespace accdoctor
