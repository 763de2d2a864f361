#include "resolver/loader/process_outcome.h"

#include <algorithm>

#include <fmt/format.h>

#include "support/lists.h"
#include "toolchains/installations.h"

namespace accdoctor {
namespace {

void excuse(Link& link, std::string_view patterns) {
  std::erase_if(link.unresolved, [&](const Unresolved& symbol) { return matches(patterns, symbol.name); });
}

void excuse_host_program_symbols(Link& link) {
  for (const HostProgram& program : host_programs()) {
    const auto is_its = [&](const Unresolved& symbol) { return matches(program.symbols, symbol.name); };
    if (std::ranges::none_of(link.unresolved, is_its)) continue;
    excuse(link, program.symbols);
    std::erase_if(link.unresolved, [&](const Unresolved& symbol) {
      return matches(program.more_symbols, symbol.name) && link.runtime_of(symbol) == nullptr;
    });
  }
}

}  // namespace

void absorb_process(Link& link, const Process& process) {
  link.libraries = process.libraries;
  for (const Binary* file : link.loaded()) {
    if (link.machine == this_machine() && file->dynamic.processor_level > processor_level())
      link.file_for_newer_processor = file;
  }
  // What the linker itself misses is certain, whatever the loader would not find afterwards.
  const bool link_fails = std::ranges::any_of(link.unresolved, &Unresolved::stops_link);
  Words foreign;
  for (const MissingLibrary& missing : process.missing) {
    const std::string_view driver_symbols = gpu_driver_symbols(missing.name);
    const bool unread = contains(process.unread, missing.name);
    if (!driver_symbols.empty()) {
      link.gaps.push_back(
          {GapKind::remark, missing.needed_by->name(),
           fmt::format("needs {}, which comes with the GPU driver and is not on this machine; it loads "
                       "only where that driver is installed",
                       missing.name)});
      if (unread) excuse(link, driver_symbols);
      continue;
    }
    if (unread && link_fails && !missing.stops_link) {
      std::erase_if(link.unresolved, [](const Unresolved& symbol) { return !symbol.stops_link; });
    } else if (unread) {
      link.gaps.push_back({GapKind::missing_library, missing.name, ""});
    }
    if (link.machine == this_machine() || missing.stops_link) {
      link.missing_libraries.push_back(missing);
    } else if (unread) {
      foreign.push_back(missing.name);
    }
  }
  if (!foreign.empty()) {
    link.gaps.push_back({GapKind::doubt, link.output,
                         fmt::format("is for {}, and its libraries ({}) are not on this machine",
                                     to_string(link.machine), listing(foreign)),
                         "Check it where it is to run."});
  }
  if (link.output_kind == OutputKind::shared) excuse_host_program_symbols(link);
}

}  // namespace accdoctor
