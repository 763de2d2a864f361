#pragma once

#include <algorithm>
#include <array>
#include <map>
#include <ranges>
#include <set>
#include <span>
#include <vector>

namespace accdoctor {

using std::ranges::all_of, std::ranges::any_of, std::ranges::find_if, std::ranges::none_of;

template <class Range, class Value, class Projection>
bool contains(const Range& range, const Value& value, Projection projection) {
  return std::ranges::find(range, value, projection) != std::end(range);
}

template <class Range, class Value>
bool contains(const Range& range, const Value& value) {
  return std::find(std::begin(range), std::end(range), value) != std::end(range);
}

/// Keeps first-seen order, so that output never depends on a hash or an address.
template <class T, class Value>
void add_unique(std::vector<T>& list, const Value& value) {
  if (!contains(list, value)) list.emplace_back(value);
}

/// The same for many values, in n log n time.
template <class T>
void append_unique(std::vector<T>& list, const std::vector<T>& more) {
  std::set<T> seen(list.begin(), list.end());
  for (const T& value : more) {
    if (seen.insert(value).second) list.push_back(value);
  }
}

template <class T, class Range>
void append(std::vector<T>& list, const Range& more) {
  list.insert(list.end(), std::begin(more), std::end(more));
}

template <class T, class Range, class Predicate>
void append_if(std::vector<T>& list, const Range& more, const Predicate& wanted) {
  std::ranges::copy_if(more, std::back_inserter(list), wanted);
}

template <class T, class Predicate>
std::vector<T> those_of(const std::vector<T>& list, const Predicate& wanted) {
  std::vector<T> found;
  append_if(found, list, wanted);
  return found;
}

template <class T>
std::vector<T> without_repeats(const std::vector<T>& list) {
  std::vector<T> unique;
  append_unique(unique, list);
  return unique;
}

}  // namespace accdoctor
