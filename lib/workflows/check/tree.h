#pragma once

#include "workflows/check/checker.h"

namespace accdoctor {

/// Judges each binary below a folder for itself, and each build there as a build. Throws InputError if
/// nothing can be judged.
Report check_tree(const std::string& folder, Checker& checker);

}  // namespace accdoctor
