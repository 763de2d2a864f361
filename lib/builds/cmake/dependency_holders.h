#pragma once

#include <vector>

#include "builds/build_folder.h"

namespace accdoctor {

/// The CMake targets that must list what the static `library` needs, for it to follow that library on the
/// line of `linked`. CMake passes a library's own list on only where it is linked by its target's name.
std::vector<const BuildTarget*> dependency_holders(const Build& build, const BuildTarget& linked,
                                                   const BuildTarget& library);

}  // namespace accdoctor
