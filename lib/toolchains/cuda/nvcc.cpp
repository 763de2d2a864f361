#include "support/system.h"
#include "toolchains/cuda/cuda.h"
#include "toolchains/host_driver.h"
#include "toolchains/installations.h"

namespace accdoctor {
namespace {

Arguments with_environment_flags(const Arguments& arguments) {
  Arguments all = parse_arguments(Tool::nvcc, shell_split(environment_variable("NVCC_PREPEND_FLAGS")));
  append(all, arguments);
  append(all, parse_arguments(Tool::nvcc, shell_split(environment_variable("NVCC_APPEND_FLAGS"))));
  return all;
}

/// The user's -cudart or -cudadevrt, if it is one of the three words that nvcc knows.
Words library_choice(const Arguments& arguments, const std::string& name) {
  const Argument* option = find_option(arguments, name);
  if (option == nullptr || !matches("none shared static", option->values.front())) return {};
  return {name, option->values.front()};
}

/// Without nvcc, the toolkit's libraries are taken on trust.
PrintedCommand assume_host_link(LinkPlan& plan, const Arguments& arguments, const DriverQueries& queries) {
  plan.gaps.push_back(queries.unanswered(plan.host_driver.program));
  if (!contains(library_choice(arguments, "-cudart"), "none"))
    plan.assumed_runtimes.push_back(runtime_ids::cudart);
  plan.assumed_runtimes.push_back(runtime_ids::cuda_device_runtime);
  PrintedCommand printed{"g++", {"-Wl,--start-group"}, {}};
  for (const std::string& folder : cuda_library_folders()) printed.after.push_back("-L" + folder);
  printed.after.emplace_back("-Wl,--end-group");
  return printed;
}

/// A -ccbin program is never started: only the driver of that name on PATH is asked.
void choose_host_compiler(LinkPlan& plan, const Arguments& arguments) {
  const Argument* option = find_option(arguments, "-ccbin");
  const std::string named = option != nullptr ? option->values.front() : environment_variable("NVCC_CCBIN");
  plan.host_driver = driver_for(drivers::gcc, Language::cxx);
  if (named.empty()) return;
  const std::string program = is_folder(named) ? in_folder(named, "g++") : named;
  const std::optional<Driver> driver = identify_driver(file_name(program));
  if (driver && driver->kind->syntax == Tool::compiler) plan.host_driver = *driver;
  const std::optional<std::string> on_path = find_program(plan.host_driver.program);
  if (!driver || (on_path && real_path(*on_path) != real_path(find_program(program).value_or(program)))) {
    plan.gaps.push_back({GapKind::driver_libraries, named,
                         fmt::format("is a -ccbin program, which is not asked; taken for the {} on PATH",
                                     plan.host_driver.program)});
  }
}

/// nvcc does not keep the user's order: options for the host compiler come first, then the files, -Xlinker
/// and -l.
Arguments host_command(const Arguments& arguments, const Arguments& before, const Arguments& after) {
  Arguments result;
  for (const Argument& argument : arguments) {
    if (argument.role == Role::option || argument.name == "-Wl") result.push_back(argument);
    if (argument.role != Role::host_options) continue;
    for (Argument& passed : parse_arguments(Tool::compiler, argument.values)) {
      passed.index = argument.index;
      result.push_back(std::move(passed));
    }
  }
  append(result, before);
  for (const Role role : {Role::source, Role::input, Role::linker, Role::library_folder, Role::library}) {
    append_if(result, arguments,
              [&](const Argument& argument) { return argument.role == role && argument.name != "-Wl"; });
  }
  append(result, after);
  return result;
}

Arguments implicit_arguments(const Words& words) {
  Arguments arguments = parse_arguments(Tool::compiler, words);
  // The only file is the object of nvcc's own device link, which does not exist yet.
  std::erase_if(arguments, [](const Argument& argument) {
    return argument.role == Role::input || argument.role == Role::output;
  });
  return arguments;
}

}  // namespace

void unwrap_nvcc(LinkPlan& plan, const Command& /*command*/, const InputFacts& /*facts*/,
                 DriverQueries& queries) {
  const std::string nvcc = plan.host_driver.program;
  const Arguments arguments = with_environment_flags(plan.host_arguments);
  Words question{"--dryrun", kPlaceholder};
  append(question, library_choice(arguments, "-cudart"));
  append(question, library_choice(arguments, "-cudadevrt"));
  // What these stand for depends on the release, or on the machine.
  const Argument* arch = find_option(arguments, "-arch");
  const bool nvcc_chooses = arch != nullptr && matches("all all-major native", arch->values.front());
  if (nvcc_chooses) question.push_back("-arch=" + arch->values.front());
  const std::optional<std::string>& answer = queries.ask(nvcc, question);
  std::optional<PrintedCommand> printed = find_printed_command(answer, kPlaceholder);
  if (!printed) printed = assume_host_link(plan, arguments, queries);
  const Arguments after = implicit_arguments(printed->after);

  const std::string text = answer.value_or("");
  plan.library_path =
      split(llvm::StringRef(text).split("#$ LD_LIBRARY_PATH=").second.split('\n').first.trim().str(), ':');
  plan.extras.edit<CudaPlan>().toolkit = toolkit_beside(queries, nvcc);
  if (const std::vector<Arch> named = named_targets(arguments); !named.empty()) {
    const std::vector<Arch> listed = buildable_archs(queries, nvcc);
    std::ranges::copy_if(
        named, std::back_inserter(plan.extras.edit<CudaPlan>().unknown_archs),
        [&](Arch target) { return !listed.empty() && !contains(listed, target.number, &Arch::number); });
  }
  plan.device_link_only = find_option(arguments, "-dlink") != nullptr;
  if (find_option(arguments, "-nodlink") == nullptr) {
    NvlinkStep step = read_nvlink_step(arguments);
    if (nvcc_chooses || find_option(arguments, kArchOptions) == nullptr) {
      for (const Arch printed_arch : printed_archs(answer.value_or(""))) add_unique(step.archs, printed_arch);
    }
    append(step.arguments, after);
    plan.extras.edit<CudaPlan>().nvlink = std::move(step);
  }
  plan.host_arguments = host_command(arguments, implicit_arguments(printed->before), after);
  choose_host_compiler(plan, arguments);
}

Words gencode_option(Arch arch) {
  return {"-gencode", fmt::format("arch={},code={}", to_string(arch, "compute_"), to_string(arch))};
}

Words arch_options(const std::vector<Arch>& archs) {
  if (archs.size() == 1) return {"-arch=" + to_string(archs.front())};
  Words options;
  for (const Arch arch : archs) append(options, gencode_option(arch));
  return options;
}

}  // namespace accdoctor
