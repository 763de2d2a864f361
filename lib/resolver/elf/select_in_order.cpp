#include "resolver/elf/symbol_table.h"

namespace accdoctor {
namespace {

class OrderedSelector {
 public:
  explicit OrderedSelector(SymbolTable& table) : table_(table) {}

  void add_all(std::span<Input> inputs) {
    for (auto start = inputs.begin(); start != inputs.end();) {
      const int group = start->mode.group;
      const auto end = std::find_if(
          start + 1, inputs.end(), [&](const Input& next) { return group == 0 || next.mode.group != group; });
      add_group({start, end});
      start = end;
    }
  }

  /// Once it has compiled the LTO objects, GNU ld searches again from the first of them. Other LTO code comes
  /// too late.
  void rescan(std::span<Input> inputs) {
    const auto brings_lto = [&](const Input& input) {
      return any_of(input.file->parts(), [&](const Binary* part) {
        return table_.line().compiles(*part) && !table_.is_available(*part);
      });
    };
    rescanning_ = true;
    add_all({find_if(inputs, brings_lto), inputs.end()});
  }

 private:
  /// A group is searched until a pass adds nothing.
  void add_group(std::span<Input> inputs) {
    for (bool first = !rescanning_, progress = true; progress; first = false) {
      progress = false;
      for (Input& input : inputs) progress |= add(input, first);
      progress &= inputs.size() > 1;
    }
  }

  bool add(Input& input, bool first_pass) {
    if (input.file->kind == FileKind::shared) return !input.used && add_shared(input);
    if (!input.is_searched()) {
      if (first_pass) table_.add_whole(input);
      return first_pass;
    }
    // Few archives need more. One whose members each need the one before needs a pass for each.
    constexpr int kPlainPasses = 8;
    const Files members = input.file->parts();
    for (int pass = 0; pass < kPlainPasses; ++pass) {
      bool added = false;
      for (const Binary* member : members) added |= extract(input, *member);
      if (!added) return pass != 0;
    }
    extract_by_name(input, members);
    return true;
  }

  bool extract(Input& input, const Binary& member) {
    const auto is_wanted = [&](const Symbol& symbol) { return table_.wants(symbol); };
    if (!table_.is_available(member) || (rescanning_ && member.needs_lto()) ||
        none_of(member.symbols, is_wanted))
      return false;
    table_.add_object(input, member);
    return true;
  }

  static std::unordered_map<std::string_view, std::vector<size_t>> index_definers(const Files& members) {
    std::unordered_map<std::string_view, std::vector<size_t>> definers;
    for (size_t index = 0; index < members.size(); ++index) {
      for (const Symbol& symbol : members[index]->symbols) {
        if (symbol.is_offered()) definers[symbol.name].push_back(index);
      }
    }
    return definers;
  }

  /// Takes what further passes would, and in their order, but looks again only at a member that defines a
  /// name which a new object has.
  void extract_by_name(Input& input, const Files& members) {
    const auto definers = index_definers(members);
    std::set<size_t> pending;
    for (size_t index = 0; index < members.size(); ++index) pending.insert(index);
    const HostLink& link = table_.link();
    for (size_t next = 0; !pending.empty(); ++next) {
      const auto ahead = pending.lower_bound(next);
      next = pending.extract(ahead == pending.end() ? pending.begin() : ahead).value();
      const size_t known = link.objects.size();
      extract(input, *members[next]);
      for (const Binary* object : std::span(link.objects).subspan(known)) {
        for (const Symbol& symbol : object->symbols) {
          if (symbol.binding == Binding::local) continue;
          const auto found = definers.find(symbol.defined ? symbol.name : link.target_of(symbol));
          if (found == definers.end()) continue;
          const SymbolState& state = link.state(found->first);
          if (!state.is_defined() || state.definition->common)
            pending.insert(found->second.begin(), found->second.end());
        }
      }
    }
  }

  /// GNU ld keeps an --as-needed library for an object's reference, or for that of a library that does not
  /// list it.
  [[nodiscard]] bool is_needed(const Input& input) const {
    const bool listed = listed_by_libraries_.contains(needed_name(input));
    return any_of(input.file->symbols, [&](const Symbol& symbol) {
      if (!symbol.is_definition()) return false;
      const auto is_open = [&](const SymbolState& state) {
        return state.file == nullptr &&
               (counts_object_need(state, symbol) || (state.wanted_by_library && !listed));
      };
      const SymbolState& state = table_.link().state(symbol.key());
      const bool replaces = state.file != nullptr && state.definition->common &&
                            beats_common(*input.file, symbol, table_.line().linker);
      return (!symbol.old_version && (is_open(state) || replaces)) ||
             (!symbol.version.empty() &&
              is_open(table_.link().state_of({.name = symbol.name, .version = symbol.version})));
    });
  }

  /// LTO code's need for a versioned symbol counts only once it is compiled, and GIMPLE then keeps the first
  /// declaration that it met.
  [[nodiscard]] bool counts_object_need(const SymbolState& state, const Symbol& definition) const {
    if (!state.wanted_by_object || state.wanted_before_lto || definition.version.empty())
      return state.wanted_by_object;
    return rescanning_ && (!state.first_use_is_weak || state.first_user->lto == Lto::bitcode);
  }

  bool add_shared(Input& input) {
    // GNU ld forgets a library that is not needed yet; gold decides at the end.
    const bool forgotten =
        table_.line().linker.kind == LinkerKind::bfd && input.mode.as_needed && !is_needed(input);
    if (forgotten || !table_.add_library(input)) return false;
    listed_by_libraries_.insert(input.file->dynamic.needed.begin(), input.file->dynamic.needed.end());
    return true;
  }

  SymbolTable& table_;
  bool rescanning_ = false;
  std::set<std::string> listed_by_libraries_;
};

}  // namespace

void select_in_order(std::span<Input> inputs, SymbolTable& table) {
  OrderedSelector selector(table);
  selector.add_all(inputs);
  if (table.line().linker.kind == LinkerKind::bfd) selector.rescan(inputs);

  if (table.line().linker.kind == LinkerKind::gold) table.drop_unneeded_libraries();
}

}  // namespace accdoctor
