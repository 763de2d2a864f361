#include "abi/name_words.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/StringExtras.h>

#include "abi/identifiers.h"
#include "abi/microsoft_name.h"
#include "abi/symbol_name.h"

namespace accdoctor {
namespace {

/// A C++ name follows its length. Only a parser can tell where that number starts, so each digit is tried.
void add_counted_words(std::string_view symbol, llvm::DenseSet<llvm::StringRef>& words) {
  for (size_t at = 1; at < symbol.size(); ++at) {
    if (!llvm::isDigit(symbol[at - 1]) || llvm::isDigit(symbol[at])) continue;
    size_t length = 0;
    for (size_t digit = at - 1, weight = 1; llvm::isDigit(symbol[digit]) && weight <= symbol.size();
         --digit, weight *= 10) {
      length += weight * (symbol[digit] - '0');
      if (length != 0 && length <= symbol.size() - at) words.insert(symbol.substr(at, length));
    }
  }
}

}  // namespace

NameWords::NameWords(const std::vector<std::string_view>& symbols,
                     const std::set<std::string_view>& nvfortran_modules) {
  llvm::DenseSet<llvm::StringRef> words(symbols.size());
  for (const std::string_view symbol : symbols) {
    if (symbol.starts_with("_Z")) {
      add_counted_words(symbol, words);
    } else {
      is_complete_ &= !is_microsoft_name(symbol) && !parse_symbol_name(symbol, nvfortran_modules).in_module();
      words.insert(symbol);
    }
  }
  if (is_complete_) words_.assign(words.begin(), words.end());
}

std::optional<std::string_view> NameWords::word_for(std::string_view name) {
  llvm::StringRef word = name;
  if (const size_t last = word.rfind("::"); last != llvm::StringRef::npos) word = word.substr(last + 2);
  word.consume_front("~");
  if (word.empty() || word.starts_with_insensitive("_Z") || !all_of(word, is_word_character))
    return std::nullopt;
  return word;
}

bool NameWords::any_may_have(const Test& test) {
  // The mangling has abbreviations for these.
  constexpr std::array<std::string_view, 12> kUnspelt{
      "operator", "std",     "allocator", "basic_string",   "basic_istream", "basic_ostream",
      "string",   "istream", "ostream",   "basic_iostream", "iostream",      "nullptr_t"};
  return any_of(kUnspelt, test);
}

bool NameWords::may_have(const Test& test) const { return !is_complete_ || any_of(words_, test); }

}  // namespace accdoctor
