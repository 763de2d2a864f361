#pragma once

#include "builds/cmake/outline.h"

namespace accdoctor {

/// The add_library or add_executable that made the target, or each that may have. Where none is found, the
/// end of its CMakeLists.txt, by which it must exist. Throws UncertainPlace if that does not hold either.
std::vector<const Statement*> find_definitions(const ListsOutline& outline, const Build& build,
                                               const BuildTarget& target);

/// Whether it is in a branch for another operating system.
bool is_for_other_system(const Statement& statement);
/// Whether it is a command of another package, whose doings are not known.
bool is_foreign(const Statement& statement);

}  // namespace accdoctor
