#include "rules/definitions.h"

#include <algorithm>

#include "binary/producer.h"
#include "support/lists.h"

namespace accdoctor {

Definitions::Definitions(const Link& link) {
  Files all = link.loaded();
  for (const Input& input : link.inputs) append(all, input.file->parts());
  std::set<const Binary*> seen;
  std::ranges::copy_if(all, std::back_inserter(files_), [&](const Binary* file) {
    return file->machine != Machine::cuda && seen.insert(file).second;
  });
  const auto system = std::ranges::stable_partition(files_, [](const Binary* file) {
    return !is_system_library(file->path) && !is_start_up_file(file->path);
  });
  for (auto file = files_.begin(); file != system.begin(); ++file) add_file(**file);
}

void Definitions::add_file(const Binary& file) {
  const Words modules = nvfortran_modules_in(file);
  append(nvfortran_modules_, modules);
  for (const Symbol& symbol : file.symbols) {
    if (symbol.is_reference()) references_.insert(symbol.name);
    if (!symbol.is_definition() || symbol.old_version) continue;
    const SymbolName name = parse_symbol_name(symbol.name, modules);
    if (name.mangling == Mangling::cxx &&
        (name.base.starts_with('~') || name.scope == name.base || name.scope.ends_with("::" + name.base) ||
         symbol.name.starts_with("_ZNK"))) {
      classes_.insert(name.scope);
    }
    for (const std::string& key : relation_keys(name)) by_key_[key].push_back(definitions_.size());
    definitions_.push_back({&file, &symbol, name});
  }
}

std::vector<Match> Definitions::related_to(const SymbolName& wanted) const {
  std::vector<Match> found;
  for (const std::string& key : relation_keys(wanted)) {
    const auto candidates = by_key_.find(key);
    if (candidates == by_key_.end()) continue;
    for (const size_t index : candidates->second) {
      const Relation relation = relate(wanted, definitions_[index].name);
      if (relation != Relation::unrelated) found.push_back({&definitions_[index], relation});
    }
  }
  std::ranges::stable_sort(found, {}, &Match::relation);
  return found;
}

std::vector<const Definition*> Definitions::with_base_of(const SymbolName& wanted) const {
  std::vector<const Definition*> found;
  const auto candidates = by_key_.find(fold_fortran(wanted.base));
  if (candidates == by_key_.end()) return found;
  for (const size_t index : candidates->second) {
    if (definitions_[index].name.base == wanted.base) found.push_back(&definitions_[index]);
  }
  return found;
}

std::vector<const Definition*> Definitions::nearest_to(const SymbolName& wanted) const {
  constexpr size_t kMost = 3;
  std::vector<const Definition*> nearest;
  const auto add = [&](const Definition& definition) {
    const auto is_same = [&](const Definition* known) {
      return known->name.symbol == definition.name.symbol;
    };
    if (nearest.size() < kMost && definition.name.symbol != wanted.symbol &&
        std::ranges::none_of(nearest, is_same)) {
      nearest.push_back(&definition);
    }
  };
  for (const Match& match : related_to(wanted)) add(*match.definition);
  for (const Definition& definition : definitions_) {
    const bool same_scope =
        definition.name.scope == wanted.scope || (wanted.in_module() && definition.name.in_module());
    if (same_scope && is_near_spelling(wanted.base, definition.name.base)) add(definition);
  }
  return nearest;
}

std::optional<Definition> Definitions::one_slip_from(std::string_view symbol, const Binary& user) const {
  for (const Binary* file : files_) {
    for (const Symbol& candidate : file->symbols) {
      const bool is_visible =
          candidate.is_definition() || (file == &user && candidate.defined && candidate.is_entity());
      if (is_visible && is_one_slip_apart(symbol, candidate.name))
        return Definition{file, &candidate, parse(candidate.name)};
    }
  }
  return std::nullopt;
}

const Binary* Definitions::definer_of(std::string_view name) const {
  const auto found = std::ranges::find_if(files_, [&](const Binary* file) { return file->defines(name); });
  return found == files_.end() ? nullptr : *found;
}

}  // namespace accdoctor
