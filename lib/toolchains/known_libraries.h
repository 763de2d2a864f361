#pragma once

#include <span>
#include <string_view>

namespace accdoctor {

/// A library that many scientific codes link, and that no compiler adds unasked.
struct KnownLibrary {
  std::string_view title;
  /// Patterns for what follows -l, of each implementation and each part.
  std::string_view libraries;
  /// The names by which a caller is told.
  std::string_view calls;
  /// All else that it may define.
  std::string_view other_symbols;
  /// What to add where no implementation is found; empty if only the site can tell.
  std::string_view usual_option;
};

/// The one whose calls have this name, or null.
const KnownLibrary* known_library_of(std::string_view symbol);
const KnownLibrary& mpi_library();
/// One of MKL's layers, which have the same symbols and differ in the size of an integer or in their threads.
bool is_second_choice(std::string_view path);

/// Whether a library that could not be read may define the symbol. `name` is its path, or what follows -l.
bool may_define(std::string_view name, std::string_view symbol, bool by_nvhpc);

}  // namespace accdoctor
