#include "resolver/elf/static_faults.h"

#include <algorithm>

#include "formats/elf/elf.h"
#include "formats/elf/gcc_sections.h"
#include "formats/device/image.h"
#include "support/lists.h"

namespace accdoctor {
namespace {

constexpr std::string_view kClosesUnitsAtExit = "_gfortrani_close_units";
constexpr std::string_view kSignOfThreads = "__pthread_key_create";
constexpr std::string_view kCalledAtExit = "pthread_mutex_destroy";
constexpr std::string_view kStartsStaticLibc = "_dl_non_dynamic_init";
constexpr std::string_view kStartsRegion = "GOACC_parallel_keyed";

template <class Predicate>
bool crashes_at_exit(const Predicate& is_defined) {
  return is_defined(kClosesUnitsAtExit) && is_defined(kSignOfThreads) && !is_defined(kCalledAtExit);
}

Words find_null_thread_functions(const HostLink& host) {
  const auto is_defined = [&](std::string_view name) { return host.state(name).defined_in_object(); };
  if (!host.libraries.empty() || !crashes_at_exit(is_defined)) return {};
  Words names;
  for (const Binary* object : host.objects) {
    if (object->path != host.state(kClosesUnitsAtExit).file->path) continue;
    for (const Symbol& symbol : object->symbols) {
      if (symbol.binding == Binding::weak && symbol.name.starts_with("pthread_") && !is_defined(symbol.name))
        add_unique(names, std::string(symbol.name));
    }
  }
  std::ranges::sort(names);
  return names;
}

}  // namespace

StaticFaults find_static_faults(const HostLink& host, const LinkerLine& line, const Link& link) {
  // LTO code does not show the call.
  const auto starts_regions = [](const Binary* object) {
    return object->imports(kStartsRegion) ||
           (object->needs_lto() && contains(read_gcc_offload_options(*object), "-fopenacc"));
  };
  const bool is_program = line.output_kind == OutputKind::executable;
  const auto is_import = [](const auto& entry) {
    return entry.second.wanted_by_object && entry.second.is_defined() && !entry.second.defined_in_object();
  };
  // GNU ld and gold leave the loader out where nothing needs it.
  const bool has_loader = !line.interpreter.empty() && (line.pie || !host.libraries.empty() ||
                                                        line.linker.has(Habit::always_names_loader));
  return {.null_thread_functions = is_program ? find_null_thread_functions(host) : Words{},
          .has_own_openacc_runtime = link.plan.gcc_offload &&
                                     host.state("GOMP_offload_register_ver").defined_in_object() &&
                                     std::ranges::any_of(host.objects, starts_regions),
          .has_run_path = is_program && line.pie && line.interpreter.empty() && line.is_static &&
                          !link.run_path.empty() && host.state("_dl_relocate_static_pie").is_defined(),
          .has_own_libc = is_program && !line.is_static && has_loader &&
                          host.state(kStartsStaticLibc).defined_in_object(),
          .lacks_loader = is_program && line.is_static && line.interpreter.empty() &&
                          std::ranges::any_of(host.symbols, is_import)};
}

StaticFaults find_static_faults(const Binary& finished) {
  StaticFaults faults{.lacks_loader = finished.dynamic.imports_without_loader};
  const bool is_static = finished.kind == FileKind::executable && finished.dynamic.needed.empty();
  faults.has_run_path = is_static && finished.dynamic.interpreter.empty() &&
                        finished.section(".note.ABI-tag") != nullptr &&
                        (!finished.dynamic.rpath.empty() || !finished.dynamic.runpath.empty());
  const bool offloads = has_linked_gcc_image(finished);
  const bool lacks_libc = !finished.dynamic.interpreter.empty() &&
                          std::ranges::none_of(finished.dynamic.needed, [](const std::string& name) {
                            return name.starts_with("libc.");
                          });
  if (!is_static && !offloads && !lacks_libc) return faults;
  const std::vector<Symbol> symbols = read_static_symbols(finished);
  const auto is_defined = [&](std::string_view name) {
    return std::ranges::any_of(symbols, [&](const Symbol& one) { return one.defined && one.name == name; });
  };
  if (is_static && crashes_at_exit(is_defined)) faults.null_thread_functions = {std::string(kCalledAtExit)};
  faults.has_own_libc = lacks_libc && is_defined(kStartsStaticLibc);
  faults.has_own_openacc_runtime = offloads && is_defined(kStartsRegion);
  return faults;
}

}  // namespace accdoctor
