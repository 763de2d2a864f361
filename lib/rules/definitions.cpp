#include "rules/definitions.h"

#include "support/jobs.h"

namespace accdoctor {
namespace {

struct Modules {
  std::set<std::string_view> of_nvfortran;
};

const std::set<std::string_view>& modules_of(const Binary& file) {
  return file.derived.get<Modules>([&] { return Modules{nvfortran_modules_in(file)}; }).of_nvfortran;
}

const NameWords& words_in_names(const Binary& file) {
  return file.derived.get<NameWords>([&] {
    std::vector<std::string_view> names;
    for (const Symbol& symbol : file.symbols) {
      if (symbol.is_offered()) names.push_back(symbol.name);
    }
    return NameWords(names, modules_of(file));
  });
}

/// Whether a file may have a name that is like one which is sought. A build's targets mostly lack the same
/// ones.
struct Searches {
  mutable Memo<std::pair<std::string, int>, bool> answers;
};

/// To demangle takes longer than all the rest of a link, so links share it.
struct ParsedNames {
  explicit ParsedNames(const Binary& file) {
    const std::set<std::string_view>& modules = modules_of(file);
    definitions.reserve(std::ranges::count_if(file.symbols, &Symbol::is_offered));
    for (const Symbol& symbol : file.symbols) {
      if (!symbol.is_offered()) continue;
      definitions.push_back({&file, &symbol, parse_symbol_name(symbol.name, modules)});
      keys.push_back(NameIndex::keys_of(definitions.back().name));
    }
  }

  std::vector<Definition> definitions;
  std::vector<NameIndex::Keys> keys;
};

const ParsedNames& parsed_names(const Binary& file) {
  return file.derived.get<ParsedNames>([&] { return ParsedNames(file); });
}

bool shows_class(const SymbolName& name) {
  return name.mangling == Mangling::cxx &&
         (name.base.starts_with('~') || name.scope == name.base || name.scope.ends_with("::" + name.base) ||
          name.symbol.starts_with("_ZNK"));
}

}  // namespace

Definitions::Definitions(const Link& link) {
  Files all = link.loaded();
  for (const Input& input : link.inputs) append(all, input.file->parts());
  std::set<const Binary*> seen;
  append_if(files_, all,
            [&](const Binary* file) { return file->machine != Machine::gpu && seen.insert(file).second; });
  const auto system = std::ranges::stable_partition(files_, [](const Binary* file) {
    return !is_system_library(file->path) && !is_start_up_file(file->path);
  });
  users_files_ = system.begin() - files_.begin();
  for (const Binary* file : std::span(files_).first(users_files_)) {
    const std::set<std::string_view>& modules = modules_of(*file);
    nvfortran_modules_.insert(modules.begin(), modules.end());
  }
  constexpr size_t kMostSought = 32;
  size_t sought = link.unresolved.size();
  for (const DeviceLink& device_link : link.device_links) sought += device_link.undefined.size();
  selects_ = sought <= kMostSought;
  if (selects_)
    prepare_on_all_cores(std::span(files_).first(users_files_),
                         [](const Binary* file) { words_in_names(*file); });
}

Definitions::Selection::Selection(const Files& files) {
  prepare_on_all_cores(files, [](const Binary* file) { parsed_names(*file); });
  for (const Binary* file : files) {
    const ParsedNames& parsed = parsed_names(*file);
    for (size_t place = 0; place < parsed.definitions.size(); ++place) {
      definitions.push_back(&parsed.definitions[place]);
      index.add(parsed.definitions[place].name, parsed.keys[place]);
    }
  }
}

const Definitions::Selection& Definitions::files_with(std::string_view name, Likeness likeness) const {
  const std::optional<std::string_view> word = NameWords::word_for(name);
  const llvm::StringRef folded = llvm::StringRef(word.value_or("")).rtrim('_');
  const auto is_like = [&](std::string_view other) {
    if (likeness == Likeness::misspelt) return is_near_spelling(name, other);
    return other.size() >= folded.size() && llvm::StringRef(other).starts_with_insensitive(folded) &&
           other.find_first_not_of('_', folded.size()) == std::string_view::npos;
  };
  const std::span users = std::span(files_).first(users_files_);
  // The tilde of a destructor would count as a slip.
  if (all_ || !selects_ || !word || (likeness == Likeness::misspelt && *word != name) ||
      NameWords::any_may_have(is_like))
    return all_ ? *all_ : all_.emplace(Files(users.begin(), users.end()));
  const std::pair key(std::string(name), likeness);
  if (const auto known = selections_.find(key); known != selections_.end()) return known->second;
  const auto may_have_it = [&](const Binary* file) {
    return file->derived.get<Searches>([] { return Searches{}; })
        .answers.get({key.first, static_cast<int>(likeness)},
                     [&] { return words_in_names(*file).may_have(is_like); });
  };
  prepare_on_all_cores(users, may_have_it);
  Files files;
  append_if(files, users, may_have_it);
  return selections_.try_emplace(key, files).first->second;
}

std::vector<const Definition*> Definitions::candidates_for(const SymbolName& wanted) const {
  // A module's procedure has a second key, which is no word of its name.
  const Selection& selection = files_with(wanted.in_module() ? "" : wanted.base, Likeness::folded);
  std::vector<const Definition*> found;
  for (const size_t place : selection.index.candidates_for(wanted))
    found.push_back(selection.definitions[place]);
  return found;
}

bool Definitions::is_in_use(std::string_view name) const {
  for (const Binary* file : std::span(files_).first(references_.empty() ? users_files_ : 0)) {
    for (const Symbol& symbol : file->symbols) {
      if (symbol.is_reference()) references_.insert(symbol.name);
    }
  }
  return references_.contains(name);
}

bool Definitions::is_class(const std::string& scope) const {
  const Selection& selection = files_with(scope, Likeness::folded);
  const auto [classes, is_new] = classes_.try_emplace(&selection);
  for (size_t place = 0; is_new && place < selection.definitions.size(); ++place) {
    const SymbolName& name = selection.definitions[place]->name;
    if (shows_class(name)) classes->second.insert(name.scope);
  }
  return classes->second.contains(scope);
}

std::vector<Match> Definitions::related_to(const SymbolName& wanted) const {
  std::vector<Match> found;
  for (const Definition* definition : candidates_for(wanted)) {
    const Relation relation = relate(wanted, definition->name);
    if (relation != Relation::unrelated) found.push_back({definition, relation});
  }
  std::ranges::stable_sort(found, {}, &Match::relation);
  return found;
}

std::vector<const Definition*> Definitions::with_base_of(const SymbolName& wanted) const {
  return those_of(candidates_for(wanted),
                  [&](const Definition* definition) { return definition->name.base == wanted.base; });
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
  for (const Definition* definition : files_with(wanted.base, Likeness::misspelt).definitions) {
    const SymbolName& name = definition->name;
    const bool same_scope = name.scope == wanted.scope || (wanted.in_module() && name.in_module());
    if (same_scope && is_near_spelling(wanted.base, name.base)) add(*definition);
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
