#include "rules/definitions.h"

namespace accdoctor {

Definitions::Definitions(const Link& link) {
  Files all = link.loaded();
  for (const Input& input : link.inputs) append(all, input.file->parts());
  std::set<const Binary*> seen;
  append_if(files_, all,
            [&](const Binary* file) { return file->machine != Machine::gpu && seen.insert(file).second; });
  const auto system = std::ranges::stable_partition(files_, [](const Binary* file) {
    return !is_system_library(file->path) && !is_start_up_file(file->path);
  });
  for (auto file = files_.begin(); file != system.begin(); ++file) add_file(**file);
}

void Definitions::add_file(const Binary& file) {
  const std::set<std::string_view> modules = nvfortran_modules_in(file);
  nvfortran_modules_.insert(modules.begin(), modules.end());
  for (const Symbol& symbol : file.symbols) {
    if (symbol.is_reference()) references_.insert(symbol.name);
    if (!symbol.is_definition() || symbol.old_version) continue;
    const SymbolName& name =
        definitions_.emplace_back(Definition{&file, &symbol, parse_symbol_name(symbol.name, modules)}).name;
    if (name.mangling == Mangling::cxx &&
        (name.base.starts_with('~') || name.scope == name.base || name.scope.ends_with("::" + name.base) ||
         symbol.name.starts_with("_ZNK"))) {
      classes_.insert(name.scope);
    }
    index_.add(name);
  }
}

std::vector<Match> Definitions::related_to(const SymbolName& wanted) const {
  std::vector<Match> found;
  for (const size_t index : index_.candidates_for(wanted)) {
    const Relation relation = relate(wanted, definitions_[index].name);
    if (relation != Relation::unrelated) found.push_back({&definitions_[index], relation});
  }
  std::ranges::stable_sort(found, {}, &Match::relation);
  return found;
}

std::vector<const Definition*> Definitions::with_base_of(const SymbolName& wanted) const {
  std::vector<const Definition*> found;
  for (const size_t index : index_.candidates_for(wanted)) {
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
    if (nearest.size() < kMost && definition.name.symbol != wanted.symbol && none_of(nearest, is_same)) {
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
  if (definers_.empty()) {
    for (const Binary* file : files_) {
      for (const Symbol& symbol : file->symbols) {
        if (symbol.is_definition()) definers_.try_emplace(symbol.name, file);
      }
    }
  }
  const auto found = definers_.find(name);
  return found == definers_.end() ? nullptr : found->second;
}

bool Definitions::is_device_stub(const Definition& definition) const {
  const auto [stubs, is_new] = stubs_.try_emplace(definition.file);
  if (is_new) stubs->second = device_function_stubs(*definition.file);
  return stubs->second.contains(definition.name.symbol);
}

}  // namespace accdoctor
