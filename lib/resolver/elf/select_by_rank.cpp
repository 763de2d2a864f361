#include "resolver/elf/symbol_table.h"

namespace accdoctor {
namespace {

/// An object, an archive member or a shared library.
struct Candidate {
  Input* input = nullptr;
  const Binary* file = nullptr;
  bool live = false;
};

struct Owner {
  uint32_t candidate = 0;  // its place
  uint8_t rank = 0;
  bool common = false;
};

/// Lower is better. Among equals the first on the line wins.
uint8_t rank_of(const Symbol& definition, bool in_library) {
  if (definition.common) return in_library ? 6 : 5;
  return (in_library ? 3 : 1) + (definition.binding == Binding::weak ? 1 : 0);
}

/// mold reads an archive or a shared library only at its first mention.
std::vector<Candidate> list_candidates(std::span<Input> inputs, const SymbolTable& table) {
  std::vector<Candidate> candidates;
  std::set<const Binary*> seen;
  for (Input& input : inputs) {
    const bool is_again = input.file->kind != FileKind::object && !seen.insert(input.file).second;
    const bool is_whole = input.file->kind == FileKind::archive && input.mode.whole_archive;
    if (is_again && !(is_whole && table.line().linker.has(Habit::rereads_whole_archives))) continue;
    const bool shared = input.file->kind == FileKind::shared;
    for (const Binary* part : input.file->parts()) {
      if (shared || table.is_available(*part))
        candidates.push_back({&input, part, shared ? !input.mode.as_needed : !input.is_searched()});
    }
  }
  return candidates;
}

llvm::DenseMap<HashedName, Owner> find_owners(const std::vector<Candidate>& candidates,
                                              const Linker& linker) {
  const bool ranks_all_alike = linker.has(Habit::prefers_earlier_member);
  llvm::DenseMap<HashedName, Owner> owners;
  for (uint32_t place = 0; place < candidates.size(); ++place) {
    const Candidate& candidate = candidates[place];
    for (const Symbol& symbol : candidate.file->symbols) {
      if (!symbol.is_offered()) continue;
      const Owner owner{place,
                        rank_of(symbol, ranks_all_alike || !candidate.live || candidate.file->is_linked()),
                        symbol.common};
      const auto [entry, is_new] = owners.try_emplace(symbol.key(), owner);
      if (owner.rank < entry->second.rank) entry->second = owner;
    }
  }
  return owners;
}

void mark_live(std::vector<Candidate>& candidates, const SymbolTable& table) {
  const auto owners = find_owners(candidates, table.line().linker);
  std::vector<Candidate*> pending;
  for (Candidate& candidate : candidates) {
    if (candidate.live) pending.push_back(&candidate);
  }
  const auto keep = [&](Candidate* candidate) {
    if (candidate != nullptr && !std::exchange(candidate->live, true)) pending.push_back(candidate);
  };
  const auto owner_of = [&](const Symbol& symbol, HashedName name) -> Candidate* {
    if (const auto owner = owners.find(name); owner != owners.end())
      return symbol.common && owner->second.common ? nullptr : &candidates[owner->second.candidate];
    // A name that exists only in the version that is asked for.
    const auto has_it = [&](const Candidate& candidate) { return candidate.file->defines(name.val()); };
    const auto found = symbol.version.empty() ? candidates.end() : find_if(candidates, has_it);
    return found == candidates.end() ? nullptr : &*found;
  };
  for (const std::string& name : table.line().required) keep(owner_of({}, hashed(name)));
  while (!pending.empty()) {
    const Binary& file = *pending.back()->file;
    pending.pop_back();
    for (const Symbol& symbol : file.symbols) {
      if (symbol.binding != Binding::global || (symbol.defined && !symbol.common)) continue;
      if (!file.is_linked()) {
        keep(owner_of(symbol, table.link().key_of_target(symbol)));
      } else if (Candidate* owner = owner_of({}, symbol.key());
                 owner != nullptr && !owner->file->is_linked()) {
        // One shared library does not keep another.
        keep(owner);
      }
    }
  }
}

}  // namespace

void select_by_rank(std::span<Input> inputs, SymbolTable& table) {
  std::vector<Candidate> candidates = list_candidates(inputs, table);
  mark_live(candidates, table);
  for (const Candidate& candidate : candidates) {
    if (!candidate.live) continue;
    if (candidate.file->is_linked()) {
      table.add_library(*candidate.input);
    } else {
      table.add_object(*candidate.input, *candidate.file);
    }
  }
}

}  // namespace accdoctor
