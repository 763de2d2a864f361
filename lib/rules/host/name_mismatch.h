#pragma once

#include <initializer_list>
#include <vector>

#include "rules/diagnosis.h"

namespace accdoctor {

/// A reference and the definition that it was meant for.
struct NamePair {
  const Unresolved* symbol = nullptr;
  SymbolName wanted;
  const Definition* definition = nullptr;
};

/// Pairs with one cause: the same relation between the same two files.
struct NameMismatch {
  Relation relation = Relation::unrelated;
  std::vector<NamePair> pairs;
  Finding finding;  // with its files, symbols and stage
};

/// Takes the open host symbols whose likeliest definition has one of these relations to them.
std::vector<NameMismatch> take_name_mismatches(Diagnosis& diagnosis,
                                               std::initializer_list<Relation> relations);

/// A function of the user's own that nothing calls, and that the reference may have been meant for; or null.
const Definition* unused_namesake(Diagnosis& diagnosis, const Unresolved& symbol);

/// Whether this side of a pair was written in Fortran.
bool is_fortran(const SymbolName& name, const Binary& file);

}  // namespace accdoctor
