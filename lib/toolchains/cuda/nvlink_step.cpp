#include "support/error.h"
#include "toolchains/cuda/cuda.h"
#include "toolchains/host_driver.h"

namespace accdoctor {
namespace {

void read_targets(const Arguments& arguments, NvlinkStep& step) {
  bool virtual_target = false;
  for (const Argument& argument : arguments) {
    if (!matches(kArchOptions, argument.name)) continue;
    if (argument.name == "-arch" && &argument != find_option(arguments, "-arch")) continue;
    for (std::string value : argument.values) {
      if (value.starts_with("arch=")) continue;
      std::erase_if(value, [](char c) { return contains(std::string_view("[]\"\\"), c); });
      value.erase(0, value.find('=') + 1);
      const std::optional<Arch> arch = parse_arch(value);
      virtual_target |= value.starts_with("compute_");
      if (arch && !value.starts_with("compute_")) add_unique(step.archs, *arch);
    }
  }
  step.resolves_symbols = !virtual_target || !step.archs.empty();
}

void read_nvlink_options(const Arguments& arguments, NvlinkStep& step) {
  for (const Argument& argument : arguments) {
    step.optimises |= matches("-dlto -lto", argument.name);
    // nvcc's option of that name has a value, and is for its compilers.
    step.fails_on_warning |=
        argument.name == "-Werror" && (argument.values.empty() || contains(argument.values, "all-warnings"));
    step.ignores_host_info |= argument.name == "-ignore-host-info";
    step.resolves_symbols &= argument.name != "-r";
    if (argument.name != "-kernels-used") continue;
    for (const std::string& part : argument.values) step.kernels_used.push_back("*" + part + "*");
  }
}

}  // namespace

NvlinkStep read_nvlink_step(const Arguments& arguments) {
  NvlinkStep step{.arguments = arguments, .keeps_all_functions = find_option(arguments, "-G") != nullptr};
  read_targets(arguments, step);
  for (const Argument& argument : arguments) {
    if (argument.name == "-Xnvlink") append(step.arguments, parse_arguments(Tool::nvlink, argument.values));
  }
  read_nvlink_options(step.arguments, step);
  return step;
}

std::vector<Arch> named_targets(const Arguments& arguments) {
  std::vector<Arch> archs;
  for (const Argument& argument : arguments) {
    for (const llvm::StringRef value : matches(kArchOptions, argument.name) ? argument.values : Words{}) {
      const llvm::StringRef name = value.substr(value.find('=') + 1).trim("[]\"\\");
      if (const std::optional<Arch> arch = parse_arch(name)) add_unique(archs, *arch);
    }
  }
  return archs;
}

std::vector<Arch> printed_archs(const std::string& output) {
  std::vector<Arch> archs;
  for (const std::string& word : split(output, ' ')) {
    if (!word.starts_with("--arch=")) continue;
    if (const std::optional<Arch> arch = parse_arch(word.substr(word.find('=') + 1)))
      add_unique(archs, *arch);
  }
  return archs;
}

void plan_nvlink(LinkPlan& plan, const Command& /*command*/, const InputFacts& /*facts*/,
                 DriverQueries& queries) {
  NvlinkStep step = read_nvlink_step(plan.host_arguments);
  if (find_option(plan.host_arguments, "-arch") == nullptr) throw InputError("", "nvlink needs an -arch");
  step.keeps_all_functions = find_option(plan.host_arguments, "-g --debug") != nullptr;
  step.registers_modules = false;
  plan.extras.edit<CudaPlan>().nvlink = std::move(step);
  plan.device_link_only = true;
  plan.derived = true;
  plan.extras.edit<CudaPlan>().toolkit = toolkit_beside(queries, plan.host_driver.program);
  for (const Argument& argument : plan.host_arguments) {
    for (const std::string& value : argument.values) {
      if (argument.role == Role::input) plan.linker_words.push_back({value, argument.index});
      if (argument.role == Role::library || argument.role == Role::library_folder)
        plan.linker_words.push_back({argument.name + value, argument.index});
    }
  }
}

}  // namespace accdoctor
