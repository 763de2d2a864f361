#include <llvm/ADT/DenseSet.h>
#include <llvm/BinaryFormat/ELF.h>

#include "formats/bitcode.h"
#include "resolver/elf/faults.h"

namespace accdoctor {
namespace {

bool is_unresolved(const Symbol& symbol, const HostLink& link, const LinkerLine& line) {
  const bool is_use =
      symbol.defined ? link.target_of(symbol) != symbol.name : symbol.binding == Binding::global;
  return is_use && !link.state_of(symbol).is_defined() && !is_linker_defined(symbol.name, line) &&
         !contains(line.excused, symbol.name);
}

bool has_assembler_text(const Binary* object) {
  return object->lto == Lto::gimple && any_of(object->sections, [](const Section& section) {
           return section.name.starts_with(".gnu.lto_.asm");
         });
}

/// GIMPLE table, and the model's own objects, do not mark thread-local symbols.
bool has_types(const Binary& file) { return file.lto != Lto::gimple && !file.sections.empty(); }

/// The hashes of the names whose state passes. Few do, and that spares the look-up of nearly all others.
template <class Test>
llvm::DenseSet<uint32_t> hashes_of_names(const HostLink& link, const Test& passes) {
  llvm::DenseSet<uint32_t> hashes;
  for (const auto& [name, state] : link.symbols) {
    if (passes(state)) hashes.insert(name.hash());
  }
  for (const auto& [name, state] : link.versioned) {
    if (passes(state)) hashes.insert(hashed(name.first).hash());
  }
  return hashes;
}

TlsConflict tls_conflict(const Symbol& symbol, const Binary* file, const Binary* definer, const Files& files,
                         const Linker& linker) {
  const bool is_tls = symbol.type == llvm::ELF::STT_TLS;
  const Habit habit =
      is_tls || symbol.defined ? Habit::refuses_tls_use_of_plain : Habit::refuses_plain_use_of_tls;
  const bool is_overlooked = linker.has(Habit::overlooks_later_tls_use) && !symbol.defined &&
                             definer->member.empty() &&
                             std::ranges::find(files, definer) < std::ranges::find(files, file);
  const bool is_seen = !is_overlooked && (!file->is_linked() || linker.kind == LinkerKind::bfd);
  return {symbol.name, is_tls ? file : definer, is_tls ? definer : file, is_seen && linker.has(habit)};
}

}  // namespace

std::vector<Unresolved> find_unresolved_in_objects(const HostLink& link, const LinkerLine& line,
                                                   const LiveCode& live) {
  const bool refuses = !line.allow_undefined && (line.output_kind != OutputKind::shared || line.no_undefined);
  std::vector<Unresolved> result;
  std::unordered_map<std::string_view, size_t> index;
  const auto open = hashes_of_names(link, [](const SymbolState& state) { return !state.is_defined(); });
  const auto unresolved = [&](const Symbol& symbol) {
    return (!link.renamed.empty() || (symbol.is_reference() && open.contains(symbol.key().hash()))) &&
           is_unresolved(symbol, link, line);
  };
  for (const Binary* object : link.objects) {
    if (object->kind != FileKind::object || none_of(object->symbols, unresolved)) continue;
    for (const Symbol* symbol : live.uses_of(*object)) {
      if (!unresolved(*symbol)) continue;
      const std::string_view name = link.target_of(*symbol);
      const auto [entry, is_new] = index.try_emplace(name, result.size());
      if (is_new)
        result.push_back({.name = name, .version = symbol->version, .hidden = link.state(name).hidden});
      Unresolved& known = result[entry->second];
      known.users.push_back(object);
      // An option, too, needs its symbol at the link.
      known.stops_link |= refuses || known.hidden || !known.version.empty() || object->path.starts_with("--");
      known.made_weak = !known.stops_link && link.state(name).first_use_is_weak &&
                        line.linker.has(Habit::keeps_first_binding);
    }
  }
  return result;
}

void mark_doubts(std::vector<Unresolved>& unresolved, const std::vector<Input>& inputs, const HostLink& link,
                 const LinkerLine& line) {
  const auto is_gimple = [&](const Binary* object) {
    return object->lto != Lto::bitcode && line.compiles(*object);
  };
  for (Unresolved& symbol : unresolved) {
    symbol.in_doubt = !symbol.users.empty() &&
                      all_of(symbol.users, [](const Binary* user) { return has_only_symbol_table(*user); });
  }
  if (unresolved.empty() || none_of(link.objects, is_gimple)) return;
  Files libraries;
  for (const Input& input : inputs) {
    if (input.file->is_linked()) libraries.push_back(input.file);
  }
  std::unordered_set<std::string_view> certain;
  for (const Unresolved& symbol :
       find_unresolved_in_objects(link, line, LiveCode(link, line, LiveCode::Degree::certain)))
    certain.insert(symbol.name);
  for (Unresolved& symbol : unresolved) {
    // Assembler text, which is not read, can ask for an old version of a name.
    const bool may_be_renamed =
        all_of(symbol.users, has_assembler_text) &&
        any_of(libraries, [&](const Binary* library) { return library->defines(symbol.name); });
    symbol.in_doubt |= may_be_renamed || !certain.contains(symbol.name);
  }
}

void drop_unreached_null_calls(std::vector<Unresolved>& unresolved, const HostLink& link,
                               const LinkerLine& line) {
  if (all_of(unresolved, [](const Unresolved& symbol) { return symbol.why_null.empty(); })) return;
  std::unordered_set<std::string_view> called;
  for (const Binary* object : link.objects) {
    for (const Symbol& use : object->symbols) {
      if (use.is_reference() || link.target_of(use) != use.name) called.insert(link.target_of(use));
    }
  }
  const auto is_called = [&](std::string_view name) {
    const bool is_offered = line.output_kind == OutputKind::shared && !name.starts_with("__wrap_");
    return is_offered || called.contains(name) || link.state(name).wanted_by_library;
  };
  const auto is_used = [&](const Binary* object) {
    return object->lto != Lto::none ||
           any_of(
               object->sections,
               [](const Section& one) { return matches(".init* .fini* .[cd]tors* .preinit*", one.name); }) ||
           any_of(object->symbols,
                  [&](const Symbol& one) { return one.is_definition() && is_called(one.name); });
  };
  std::erase_if(unresolved, [&](const Unresolved& symbol) {
    return !symbol.why_null.empty() && none_of(symbol.users, is_used);
  });
}

std::vector<Duplicate> find_refused_duplicates(const HostLink& link, const LinkerLine& line,
                                               const LiveCode& live) {
  if (line.allow_duplicates) return {};
  std::vector<Duplicate> duplicates = link.duplicates;
  if (!line.linker.has(Habit::tolerates_dead_duplicate)) return duplicates;
  std::erase_if(duplicates, [&](const Duplicate& duplicate) {
    return std::none_of(duplicate.definers.begin() + 1, duplicate.definers.end(), [&](const Binary* object) {
      const auto is_it = [&](const Symbol& symbol) {
        return symbol.is_definition() && symbol.name == duplicate.name;
      };
      // Of a file that is named twice, the second copy is dead.
      return (object != duplicate.definers.front() || !line.gc_sections) &&
             live.keeps(*object, *find_if(object->symbols, is_it));
    });
  });
  return duplicates;
}

std::vector<TlsConflict> find_tls_conflicts(const HostLink& link, const LinkerLine& line) {
  Files files = link.objects;
  for (const Input* library : link.libraries) files.push_back(library->file);
  const auto thread_local_names = hashes_of_names(link, [](const SymbolState& state) {
    return state.file != nullptr && state.definition->type == llvm::ELF::STT_TLS;
  });
  std::vector<TlsConflict> conflicts;
  for (const Binary* file : files) {
    if (!has_types(*file) || file->machine == Machine::gpu) continue;
    for (const Symbol& symbol : file->symbols) {
      const bool is_tls = symbol.type == llvm::ELF::STT_TLS;
      if (symbol.binding == Binding::local ||
          (!is_tls && link.renamed.empty() && !thread_local_names.contains(symbol.key().hash())))
        continue;
      const SymbolState& state = link.state_of(symbol);
      if (state.file == nullptr || !has_types(*state.file)) continue;
      if (is_tls == (state.definition->type == llvm::ELF::STT_TLS) ||
          contains(conflicts, symbol.name, &TlsConflict::name)) {
        continue;
      }
      conflicts.push_back(tls_conflict(symbol, file, state.file, files, line.linker));
    }
  }
  return conflicts;
}

std::vector<UnreadLto> find_unread_lto(const std::vector<Input>& inputs, const LinkerLine& line) {
  std::vector<UnreadLto> unread;
  for (const Input& input : inputs) {
    for (const Binary* part : input.file->parts()) {
      const bool not_indexed = line.compiles(*part);
      if (line.can_read(*part) || (not_indexed && !input.is_searched())) continue;
      // GIMPLE comes in an ELF file with nothing in it, but bitcode is no file that the linker knows.
      const bool stops_link =
          (part->lto == Lto::bitcode && !input.is_searched()) || line.linker.has(Habit::refuses_unread_lto);
      unread.push_back({part, stops_link, not_indexed});
    }
  }
  return unread;
}

}  // namespace accdoctor
