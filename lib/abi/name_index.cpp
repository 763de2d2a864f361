#include "abi/name_index.h"

#include "abi/relation.h"

namespace accdoctor {
namespace {

constexpr size_t kMostAlike = 32;

/// "", "a", "b::c", "a::b" and "c" for "a::b::c".
Words parts_of(const std::string& scope) {
  constexpr size_t kMost = 16;
  Words parts(scope.empty() ? 0 : 1);
  for (size_t at = scope.find("::"); at != std::string::npos && parts.size() < kMost;
       at = scope.find("::", at + 2)) {
    parts.push_back(scope.substr(0, at));
    parts.push_back(scope.substr(at + 2));
  }
  return parts;
}

/// A definition is listed under each scope that its own lies in, and a reference looks into each such scope.
Words finer_keys(const SymbolName& name, bool is_definition) {
  Words keys{"as " + without_abi(name.symbol), "in " + name.scope};
  for (const std::string& part : parts_of(name.scope))
    keys.push_back(is_definition ? "below " + part + name.parameters : "in " + part);
  if (!is_definition) keys.push_back("below " + name.scope + name.parameters);
  if (!is_definition || name.mangling == Mangling::plain) keys.emplace_back("plain");
  return keys;
}

}  // namespace

void NameIndex::add(const SymbolName& name) {
  for (const std::string& key : relation_keys(name)) by_key_[key].push_back(names_.size());
  names_.push_back(&name);
}

const NameIndex::Lists& NameIndex::divided(const std::string& key) const {
  const auto [lists, is_new] = crowded_.try_emplace(key);
  if (!is_new) return lists->second;
  for (const size_t index : by_key_.at(key)) {
    for (const std::string& finer : finer_keys(*names_[index], true)) lists->second[finer].push_back(index);
  }
  return lists->second;
}

std::vector<size_t> NameIndex::candidates_for(const SymbolName& wanted) const {
  std::vector<size_t> found;
  // Returns whether that was all of them.
  const auto take = [&](const Lists& lists, const std::string& key) {
    const auto list = lists.find(key);
    if (list == lists.end()) return true;
    std::copy_n(list->second.begin(), std::min(list->second.size(), kMostAlike), std::back_inserter(found));
    return list->second.size() <= kMostAlike;
  };
  for (const std::string& key : relation_keys(wanted)) {
    if (take(by_key_, key)) continue;
    for (const std::string& finer : finer_keys(wanted, false)) take(divided(key), finer);
  }
  std::ranges::sort(found);
  found.erase(std::ranges::unique(found).begin(), found.end());
  return found;
}

}  // namespace accdoctor
