#include "link/static_threads.h"

#include <algorithm>

#include "binary/elf.h"

namespace accdoctor {
namespace {

constexpr std::string_view kClosesUnitsAtExit = "_gfortrani_close_units";
constexpr std::string_view kSignOfThreads = "__pthread_key_create";
constexpr std::string_view kCalledAtExit = "pthread_mutex_destroy";

template <class Predicate>
bool crashes_at_exit(const Predicate& is_defined) {
  return is_defined(kClosesUnitsAtExit) && is_defined(kSignOfThreads) && !is_defined(kCalledAtExit);
}

}  // namespace

Words find_null_thread_functions(const HostLink& link) {
  const auto is_defined = [&](std::string_view name) { return link.state(name).defined_in_object(); };
  if (!link.libraries.empty() || !crashes_at_exit(is_defined)) return {};
  Words names;
  for (const Binary* object : link.objects) {
    if (object->path != link.state(kClosesUnitsAtExit).file->path) continue;
    for (const Symbol& symbol : object->symbols) {
      if (symbol.binding == Binding::weak && symbol.name.starts_with("pthread_") && !is_defined(symbol.name))
        add_unique(names, std::string(symbol.name));
    }
  }
  std::ranges::sort(names);
  return names;
}

Words find_null_thread_functions(const Binary& program) {
  if (program.kind != FileKind::executable || !program.dynamic.needed.empty()) return {};
  const std::vector<Symbol> symbols = read_static_symbols(program);
  const auto is_defined = [&](std::string_view name) {
    return std::ranges::any_of(symbols, [&](const Symbol& one) { return one.defined && one.name == name; });
  };
  return crashes_at_exit(is_defined) ? Words{std::string(kCalledAtExit)} : Words{};
}

}  // namespace accdoctor
