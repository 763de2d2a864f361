#pragma once

#include <llvm/ADT/StringExtras.h>

#include "abi/symbol_name.h"

namespace accdoctor {

inline bool is_word_character(char c) { return llvm::isAlnum(c) || c == '_'; }
bool is_identifier(std::string_view text);
/// A name like `text` that C, C++ and Fortran all take.
std::string to_identifier(std::string_view text);

/// Hands out names that differ even to Fortran, which ignores case.
class UniqueNames {
 public:
  std::string take(std::string_view wanted);

 private:
  std::set<std::string> taken_;
};

/// A name for each of these functions: geo_scale for geo::scale, and scale_float_int where there are
/// overloads.
Words local_names(const std::vector<SymbolName>& functions);

}  // namespace accdoctor
