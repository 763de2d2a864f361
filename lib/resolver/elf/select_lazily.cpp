#include <llvm/ADT/DenseSet.h>

#include "resolver/elf/symbol_table.h"

namespace accdoctor {
namespace {

class LazySelector {
 public:
  explicit LazySelector(SymbolTable& table) : table_(table) {}

  void add(Input& input) {
    if (input.file->kind == FileKind::shared) {
      if (table_.add_library(input)) serve(*input.file);
    } else if (input.is_searched()) {
      for (const Binary* member : input.file->parts()) offer(input, *member);
    } else {
      table_.add_whole(input);
      for (const Binary* part : input.file->parts()) serve(*part);
    }
  }

 private:
  struct Offer {
    Input* input = nullptr;
    const Binary* member = nullptr;
    const Symbol* symbol = nullptr;
  };

  [[nodiscard]] bool is_wrapped(const Symbol& symbol) const {
    return !table_.link().renamed.empty() && table_.link().renamed.contains(symbol.name);
  }

  /// In old releases __real_NAME alone takes no member.
  [[nodiscard]] bool wants(const Symbol& definition) const {
    const bool only_real = is_wrapped(definition) && !wrapped_calls_.contains(definition.name) &&
                           !contains(table_.line().required, definition.name);
    return table_.wants(definition) &&
           (!only_real || !table_.line().linker.has(Habit::forgets_offered_symbols));
  }

  void offer(Input& input, const Binary& member) {
    if (!table_.is_available(member)) return;
    for (const Symbol& symbol : member.symbols) {
      if (!symbol.is_offered()) continue;
      // A shared library's reference does not make an earlier weak one strong.
      const auto stays_weak = [&] {
        return weakly_begun_.contains(symbol.key()) && !table_.link().state(symbol.key()).wanted_by_object;
      };
      if (wants(symbol) && !stays_weak()) {
        table_.add_object(input, member);
        serve(member);
        return;
      }
      offers_.try_emplace(symbol.key(), Offer{&input, &member, &symbol});
    }
  }

  /// Takes the members on offer that `file` needs, each with its own needs before the next.
  void serve(const Binary& file) {
    std::vector<HashedName> pending;
    push_needs(file, pending);
    while (!pending.empty()) {
      const auto found = offers_.find(pending.back());
      pending.pop_back();
      if (found == offers_.end()) continue;
      const auto [input, member, symbol] = found->second;
      if (table_.link().state(symbol->key()).is_defined() || !wants(*symbol) || !table_.is_available(*member))
        continue;
      table_.add_object(*input, *member);
      push_needs(*member, pending);
    }
  }

  void push_needs(const Binary& file, std::vector<HashedName>& pending) {
    for (const Symbol& symbol : std::views::reverse(file.symbols)) {
      if (!symbol.is_reference()) continue;
      pending.push_back(symbol.key());
      if (named_.insert(symbol.key()).second && symbol.binding == Binding::weak)
        weakly_begun_.insert(symbol.key());
      if (!is_wrapped(symbol)) continue;
      wrapped_calls_.insert(symbol.name);
      pending.push_back(table_.link().key_of_target(symbol));
    }
  }

  SymbolTable& table_;
  std::set<std::string_view> wrapped_calls_;
  llvm::DenseSet<HashedName> named_;
  llvm::DenseSet<HashedName> weakly_begun_;  // the first reference is weak
  llvm::DenseMap<HashedName, Offer> offers_;
};

}  // namespace

void select_lazily(std::span<Input> inputs, SymbolTable& table) {
  LazySelector selector(table);
  for (Input& input : inputs) selector.add(input);
  table.drop_unneeded_libraries();
}

}  // namespace accdoctor
