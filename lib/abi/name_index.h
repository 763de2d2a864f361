#pragma once

#include <unordered_map>

#include "abi/symbol_name.h"

namespace accdoctor {

/// Finds the names that may be related to another, in a time that does not grow with their number.
class NameIndex {
 public:
  /// The names are numbered from 0, and must outlive the index.
  void add(const SymbolName& name);

  /// In rising order. Where very many share the unqualified name, as `init` or `operator()`, only the first
  /// few of each kind of likeness.
  [[nodiscard]] std::vector<size_t> candidates_for(const SymbolName& wanted) const;

 private:
  using Lists = std::unordered_map<std::string, std::vector<size_t>>;

  const Lists& divided(const std::string& key) const;

  std::vector<const SymbolName*> names_;
  Lists by_key_;
  mutable std::unordered_map<std::string, Lists> crowded_;
};

}  // namespace accdoctor
