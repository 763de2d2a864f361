#include "link/host_link.h"

#include <algorithm>
#include <set>
#include <span>
#include <unordered_set>
#include <utility>

#include "binary/file_store.h"
#include "binary/gcc_sections.h"
#include "support/lists.h"
#include "support/system.h"

namespace accdoctor {
namespace {

constexpr std::string_view kLinkerDefined =
    "_GLOBAL_OFFSET_TABLE_ _DYNAMIC _PROCEDURE_LINKAGE_TABLE_ _TLS_MODULE_BASE_ .TOC. __ehdr_start "
    "__executable_start "
    "__GNU_EH_FRAME_HDR __bss_start* __bss_end__ _bss_end__ __end__ __data_start _edata edata _end end "
    "_etext __etext etext "
    "__tdata_start __preinit_array_* __init_array_* __fini_array_* __rela_iplt_* __start_* __stop_* "
    "__tls_get_addr "
    "_save[gfv]* _rest[gfv]*";

bool is_strong(const Symbol& symbol) { return symbol.binding == Binding::global && !symbol.common; }

class Resolver {
 public:
  Resolver(const LinkerLine& line, FileStore& store, const Binary* offload_table)
      : offload_table_(offload_table) {
    for (const std::string& name : line.required) link_.symbols[store.intern(name)].wanted_by_object = true;
    for (const std::string& name : line.wrapped) {
      const std::string_view plain = store.intern(name);
      link_.renamed[plain] = store.intern("__wrap_" + name);
      link_.renamed[store.intern("__real_" + name)] = plain;
    }
  }

  /// A group is searched until a pass adds nothing.
  void add_group(std::span<Input> inputs) {
    for (bool first = true, progress = true; progress; first = false) {
      progress = false;
      for (Input& input : inputs) progress |= add(input, first);
      progress &= inputs.size() > 1;
    }
  }

  HostLink finish() && { return std::move(link_); }

 private:
  bool add(Input& input, bool first_pass) {
    bool added = false;
    if (input.file->kind == FileKind::archive) {
      added = add_archive(input);
    } else if (input.file->kind == FileKind::shared) {
      added = !input.used && add_shared(input);
    } else if (first_pass) {
      add_object(*input.file);
      added = true;
    }
    input.used |= added;
    return added;
  }

  void add_object(const Binary& object) {
    link_.objects.push_back(&object);
    for (const Section& section : object.sections) {
      if (!section.comdat.empty()) link_.comdats.try_emplace(section.comdat, &object);
    }
    if (object.machine == Machine::cuda) return;
    for (const Symbol& symbol : object.symbols) {
      if (symbol.binding == Binding::local || symbol.old_version) continue;
      SymbolState& state = link_.symbols[link_.target_of(symbol)];
      state.hidden |= symbol.is_hidden();
      if (!symbol.defined) {
        state.wanted_by_object |= symbol.binding == Binding::global;
      } else if (!link_.is_discarded(object, symbol.section)) {
        define(state, object, symbol);
      }
    }
    if (offload_table_ != nullptr && has_gcc_offload(object))
      add_object(*std::exchange(offload_table_, nullptr));
  }

  void define(SymbolState& state, const Binary& object, const Symbol& symbol) {
    if (state.defined_in_object() && is_strong(*state.definition)) {
      const bool same_constant = symbol.section == 0 && !object.sections.empty() && !object.slim_lto &&
                                 symbol.value == state.definition->value;
      if (is_strong(symbol) && !same_constant) add_duplicate(symbol.name, *state.file, object);
    } else if (!state.defined_in_object() || is_strong(symbol)) {
      state.file = &object;
      state.definition = &symbol;
    }
  }

  void add_duplicate(std::string_view name, const Binary& first, const Binary& second) {
    const auto [entry, is_new] = duplicate_index_.try_emplace(name, link_.duplicates.size());
    if (is_new) link_.duplicates.push_back({name, {&first}});
    link_.duplicates[entry->second].definers.push_back(&second);
  }

  [[nodiscard]] bool is_wanted_from_archive(const Symbol& symbol) const {
    if (!symbol.is_definition()) return false;
    const SymbolState& state = link_.state(symbol.name);
    // A COMMON block pulls in the BLOCK DATA that initialises it.
    if (state.definition != nullptr) return state.definition->common && is_strong(symbol) && symbol.is_data();
    return state.wanted_by_object || state.wanted_by_library;
  }

  bool add_archive(const Input& input) {
    bool added = false;
    while (extract_members(input)) added = true;
    return added;
  }

  bool extract_members(const Input& input) {
    const size_t before = extracted_.size();
    for (const Binary& member : input.file->members) {
      if (member.kind != FileKind::object || extracted_.contains(&member)) continue;
      if (input.mode.whole_archive ||
          std::ranges::any_of(member.symbols, [&](const Symbol& s) { return is_wanted_from_archive(s); })) {
        extracted_.insert(&member);
        add_object(member);
      }
    }
    return extracted_.size() != before;
  }

  /// --as-needed keeps a library for an object's reference, or for that of a library that does not list it.
  [[nodiscard]] bool is_needed(const Input& input) const {
    const bool listed = listed_by_libraries_.contains(needed_name(input));
    return std::ranges::any_of(input.file->symbols, [&](const Symbol& symbol) {
      if (!symbol.is_definition() || symbol.old_version) return false;
      const SymbolState& state = link_.state(symbol.name);
      return state.file == nullptr && (state.wanted_by_object || (state.wanted_by_library && !listed));
    });
  }

  bool add_shared(const Input& input) {
    if (kept_names_.contains(needed_name(input)) || (input.mode.as_needed && !is_needed(input))) return false;
    kept_names_.insert(needed_name(input));
    link_.libraries.push_back(&input);
    listed_by_libraries_.insert(input.file->dynamic.needed.begin(), input.file->dynamic.needed.end());
    for (const Symbol& symbol : input.file->symbols) {
      if (symbol.binding == Binding::local || symbol.old_version) continue;
      SymbolState& state = link_.symbols[symbol.name];
      if (!symbol.defined) {
        state.wanted_by_library |= symbol.binding == Binding::global;
      } else if (state.file == nullptr && !state.hidden) {
        state.file = input.file;
        state.definition = &symbol;
      }
    }
    return true;
  }

  HostLink link_;
  const Binary* offload_table_;
  std::unordered_set<const Binary*> extracted_;
  std::unordered_map<std::string_view, size_t> duplicate_index_;
  std::set<std::string> kept_names_;
  std::set<std::string> listed_by_libraries_;
};

}  // namespace

std::string_view HostLink::target_of(const Symbol& symbol) const {
  const auto other = symbol.defined ? renamed.end() : renamed.find(symbol.name);
  return other == renamed.end() ? symbol.name : other->second;
}

const SymbolState& HostLink::state(std::string_view name) const {
  static constexpr SymbolState kUnknown;
  const auto found = symbols.find(name);
  return found == symbols.end() ? kUnknown : found->second;
}

bool HostLink::is_discarded(const Binary& object, uint32_t section) const {
  if (section >= object.sections.size()) return false;
  const std::string_view signature = object.sections[section].comdat;
  return !signature.empty() && comdats.at(signature) != &object;
}

HostLink resolve_host_symbols(std::vector<Input>& inputs, const LinkerLine& line, FileStore& store,
                              const Binary* offload_table) {
  Resolver resolver(line, store, offload_table);
  for (auto start = inputs.begin(); start != inputs.end();) {
    const int group = start->mode.group;
    const auto end = std::find_if(start + 1, inputs.end(), [&](const Input& next) {
      return line.order_matters && (group == 0 || next.mode.group != group);
    });
    resolver.add_group({start, end});
    start = end;
  }
  return std::move(resolver).finish();
}

bool is_linker_defined(std::string_view name, const LinkerLine& line) {
  return matches(kLinkerDefined, name) || std::ranges::any_of(line.provided, [&](const std::string& pattern) {
           return matches(pattern, name);
         });
}

std::string needed_name(const Input& library) {
  if (!library.file->dynamic.soname.empty()) return library.file->dynamic.soname;
  return library.searched ? file_name(library.file->path) : library.file->path;
}

}  // namespace accdoctor
