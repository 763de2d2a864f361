#include "toolchains/compile_command.h"

#include <algorithm>

#include <fmt/format.h>

#include "support/lists.h"
#include "toolchains/arguments.h"
#include "toolchains/nvhpc/flags.h"

namespace accdoctor {
namespace {

constexpr const char* kRelocatable = "-rdc=true";

}  // namespace

Words options_for(const CompileNeed& need, const Driver& driver) {
  if (need.kind == CompileNeed::Kind::pic) return spell_for_host_compiler(driver.kind, "-fPIC");
  const bool relocatable = need.kind == CompileNeed::Kind::rdc;
  if (driver.kind == DriverKind::nvhpc) {
    const NvhpcSpelling spelling = NvhpcSpelling::of_driver(driver, std::nullopt);
    if (relocatable) return {spelling.is_pgi() ? "-ta=tesla:rdc" : "-gpu=rdc"};
    return {spelling.flags({RuntimeId::nvhpc_openacc}, need.archs).back()};
  }
  if (driver.kind != DriverKind::nvcc) return {};
  if (relocatable) return {kRelocatable};
  Words options;
  for (const Arch arch : need.archs) append(options, gencode_option(arch));
  return options;
}

Words with_options(const Words& command, const Words& options) {
  if (options.size() <= command.size() && std::equal(options.rbegin(), options.rend(), command.rbegin()))
    return command;
  Words words;
  for (size_t i = 0; i < command.size(); ++i) {
    const bool takes_value = matches("-rdc --relocatable-device-code", command[i]);
    if (!contains(options, kRelocatable) ||
        !(takes_value || matches("-rdc=* --relocatable-device-code=* -dw --device-w", command[i]))) {
      words.push_back(command[i]);
    } else if (matches("-dw --device-w", command[i])) {
      words.emplace_back("-c");
    } else if (takes_value) {
      ++i;
    }
  }
  append(words, options);
  return words;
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
