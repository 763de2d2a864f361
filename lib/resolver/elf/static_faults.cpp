#include "resolver/elf/faults.h"

namespace accdoctor {
namespace {

constexpr std::string_view kStartsStaticLibc = "_dl_non_dynamic_init";

}  // namespace

StaticFaults find_static_faults(const HostLink& host, const LinkerLine& line, const Link& link) {
  const bool is_program = line.output_kind == OutputKind::executable;
  const auto is_import = [](const auto& entry) {
    return entry.second.wanted_by_object && entry.second.is_defined() && !entry.second.defined_in_object();
  };
  // GNU ld and gold leave the loader out where nothing needs it.
  const bool has_loader = !line.interpreter.empty() && (line.pie || !host.libraries.empty() ||
                                                        line.linker.has(Habit::always_names_loader));
  return {.has_run_path = is_program && line.pie && line.interpreter.empty() && line.is_static &&
                          !link.run_path.empty() && host.state("_dl_relocate_static_pie").is_defined(),
          .has_own_libc = is_program && !line.is_static && has_loader &&
                          host.state(kStartsStaticLibc).defined_in_object(),
          .lacks_loader =
              is_program && line.is_static && line.interpreter.empty() && any_of(host.symbols, is_import)};
}

StaticFaults find_static_faults(const Binary& finished) {
  StaticFaults faults{.lacks_loader = finished.dynamic.imports_without_loader};
  const bool is_static = finished.kind == FileKind::executable && finished.dynamic.needed.empty();
  faults.has_run_path = is_static && finished.dynamic.interpreter.empty() &&
                        finished.section(".note.ABI-tag") != nullptr &&
                        (!finished.dynamic.rpath.empty() || !finished.dynamic.runpath.empty());
  const bool lacks_libc =
      !finished.dynamic.interpreter.empty() &&
      none_of(finished.dynamic.needed, [](const std::string& name) { return name.starts_with("libc."); });
  faults.has_own_libc = lacks_libc && any_of(read_static_symbols(finished), [](const Symbol& symbol) {
                          return symbol.defined && symbol.name == kStartsStaticLibc;
                        });
  return faults;
}

}  // namespace accdoctor
