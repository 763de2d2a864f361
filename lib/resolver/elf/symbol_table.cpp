#include "resolver/elf/symbol_table.h"

#include <llvm/BinaryFormat/ELF.h>

namespace accdoctor {

bool beats_common(const Binary& file, const Symbol& definition, const Linker& linker) {
  if (file.kind != FileKind::shared || !linker.has(Habit::library_beats_common)) return false;
  const bool initialised =
      definition.section != 0 && file.sections[definition.section].type != llvm::ELF::SHT_NOBITS;
  return linker.kind == LinkerKind::mold || (initialised && is_strong(definition) && definition.is_data());
}

SymbolTable::SymbolTable(std::span<const Input> inputs, const LinkerLine& line, FileStore& store,
                         LinkInProgress::PluginObjects offload)
    : line_(line), offload_(offload) {
  for (const std::string& name : line.required)
    link_.symbols[hashed(store.intern(name))] = {.wanted_by_object = true, .wanted_before_lto = true};
  link_.renames_definitions = line.linker.has(Habit::wraps_definitions);
  for (const std::string& name : line.wrapped) {
    const std::string_view plain = store.intern(name);
    link_.renamed[plain] = store.intern("__wrap_" + name);
    link_.renamed[store.intern("__real_" + name)] = plain;
  }
  // Known beforehand, these spare the entry of each library's definitions a second time, by version.
  for (const Input& input : inputs) {
    for (const Binary* part : input.file->parts()) {
      for (const Symbol& symbol : part->symbols) {
        if (!symbol.version.empty() && symbol.is_reference()) link_.versioned[{symbol.name, symbol.version}];
      }
    }
  }
}

void SymbolTable::add_object(Input& input, const Binary& object) {
  input.used = true;
  added_.insert(&object);
  add_symbols(object);
  if (offload_.table != nullptr && offload_.has_code(object))
    add_symbols(*std::exchange(offload_.table, nullptr));
  // GNU ld gets the image when it has dropped the libraries that were not needed, unless LTO makes it look
  // again.
  image_in_time_ |= line_.linker.kind != LinkerKind::bfd || line_.compiles(object);
  if (offload_.table == nullptr && offload_.image != nullptr && image_in_time_)
    add_symbols(*std::exchange(offload_.image, nullptr));
}

HostLink SymbolTable::finish() && {
  if (offload_.table == nullptr && offload_.image != nullptr) add_symbols(*offload_.image);
  return std::move(link_);
}

void SymbolTable::add_whole(Input& input) {
  for (const Binary* part : input.file->parts()) {
    const bool is_code = part == input.file || part->kind == FileKind::object;
    if (is_code && (!part->needs_lto() || line_.compiles(*part))) add_object(input, *part);
  }
}

std::vector<bool> SymbolTable::add_groups(const Binary& object) {
  std::vector<bool> discarded(object.sections.size());
  for (size_t index = 0; index < object.sections.size(); ++index) {
    const Section& section = object.sections[index];
    if (!section.is_in_group()) continue;
    // A group's code and its relocations are neighbours.
    const bool is_same_group =
        index != 0 && object.sections[index - 1].comdat.val().data() == section.comdat.val().data();
    discarded[index] = is_same_group
                           ? discarded[index - 1]
                           : link_.comdats.try_emplace(section.comdat, &object).first->second != &object;
  }
  return discarded;
}

void SymbolTable::add_symbols(const Binary& object) {
  link_.objects.push_back(&object);
  const std::vector<bool> discarded = add_groups(object);
  const bool is_compiled = line_.compiles(object);
  if (object.machine == Machine::gpu) return;
  for (const Symbol& symbol : object.symbols) {
    if (symbol.binding == Binding::local) continue;
    if (symbol.defined) define_version(object, symbol);
    if (symbol.old_version) continue;
    if (!symbol.defined && !symbol.version.empty()) {
      SymbolState& wanted = link_.versioned[{symbol.name, symbol.version}];
      wanted.wanted_by_object |= symbol.binding == Binding::global;
      wanted.wanted_before_lto = wanted.wanted_by_object;
      continue;
    }
    const bool is_discarded =
        symbol.defined && symbol.section < discarded.size() && discarded[symbol.section];
    // As most copies of inline functions are, it would change nothing.
    if (is_discarded && symbol.binding == Binding::weak && !symbol.is_hidden()) continue;
    SymbolState& state = link_.symbols[symbol.defined ? symbol.key() : link_.key_of_target(symbol)];
    state.hidden |= symbol.is_hidden();
    state.wanted_before_lto |= symbol.binding == Binding::global && !is_compiled;
    if (!symbol.defined) {
      state.wanted_by_object |= symbol.binding == Binding::global;
      if (state.first_user == nullptr) {
        state.first_user = &object;
        state.first_use_is_weak = symbol.binding == Binding::weak;
      }
    } else if (!is_discarded) {
      state.wanted_by_object |= symbol.common;
      define(state, object, symbol);
    }
  }
}

void SymbolTable::define(SymbolState& state, const Binary& object, const Symbol& symbol) {
  if (symbol.common && state.file != nullptr && beats_common(*state.file, *state.definition, line_.linker))
    return;
  if (!state.defined_in_object() || (!is_strong(*state.definition) && is_strong(symbol))) {
    state.file = &object;
    state.definition = &symbol;
    return;
  }
  const bool same_constant = symbol.section == 0 && !object.sections.empty() && object.lto != Lto::gimple &&
                             symbol.value == state.definition->value;
  if (!is_strong(symbol) || same_constant ||
      (line_.compiles(object) && line_.linker.has(Habit::tolerates_lto_duplicate)))
    return;
  const auto [entry, is_new] = duplicate_index_.try_emplace(symbol.name, link_.duplicates.size());
  if (is_new) link_.duplicates.push_back({symbol.name, {state.file}});
  link_.duplicates[entry->second].definers.push_back(&object);
}

void SymbolTable::define_version(const Binary& file, const Symbol& symbol) {
  const auto entry =
      symbol.version.empty() ? link_.versioned.end() : link_.versioned.find({symbol.name, symbol.version});
  if (entry == link_.versioned.end() || entry->second.file != nullptr) return;
  entry->second.file = &file;
  entry->second.definition = &symbol;
}

bool SymbolTable::add_library(Input& input) {
  if (!library_names_.insert(needed_name(input)).second) {
    // A second mention outside --as-needed makes the first one stay.
    for (Input* first : link_.libraries) {
      if (needed_name(*first) == needed_name(input)) first->mode.as_needed &= input.mode.as_needed;
    }
    return false;
  }
  input.used = true;
  link_.libraries.push_back(&input);
  for (const Symbol& symbol : input.file->symbols) {
    if (symbol.binding == Binding::local) continue;
    if (symbol.defined) define_version(*input.file, symbol);
    if (symbol.old_version) continue;
    SymbolState& state = link_.symbols[symbol.defined ? symbol.key() : target_in_library(symbol)];
    state.named_by_library = true;
    if (!symbol.defined) {
      SymbolState& wanted = symbol.version.empty() ? state : link_.versioned[{symbol.name, symbol.version}];
      wanted.wanted_by_library |= symbol.binding == Binding::global;
    } else if (!state.hidden &&
               (state.file == nullptr ||
                (state.definition->common && beats_common(*input.file, symbol, line_.linker)))) {
      state.file = input.file;
      state.definition = &symbol;
    }
  }
  return true;
}

bool SymbolTable::is_available(const Binary& member) const {
  return member.kind == FileKind::object && !added_.contains(&member) && line_.can_read(member);
}

bool SymbolTable::wants(const Symbol& definition) const {
  if (!definition.is_offered()) return false;
  const SymbolState& state = link_.state(definition.key());
  if (!state.is_defined()) return state.wanted_by_object || state.wanted_by_library;
  // A COMMON block pulls in the BLOCK DATA that initialises it.
  return state.definition->common && is_strong(definition) && definition.is_data() &&
         line_.linker.has(Habit::common_extracts_member);
}

HashedName SymbolTable::target_in_library(const Symbol& reference) const {
  const bool renamed =
      !link_.renamed.empty() && reference.version.empty() && line_.linker.has(Habit::wraps_in_libraries);
  return renamed ? link_.key_of_target(reference) : reference.key();
}

void SymbolTable::drop_unneeded_libraries() {
  std::unordered_set<const Binary*> serving;
  const auto note = [&](const auto& states) {
    for (const auto& [name, state] : states) {
      if (state.wanted_by_object) serving.insert(state.file);
    }
  };
  note(link_.symbols);
  note(link_.versioned);
  std::erase_if(link_.libraries, [&](Input* library) {
    library->used = !library->mode.as_needed || serving.contains(library->file);
    return !library->used;
  });
}

}  // namespace accdoctor
