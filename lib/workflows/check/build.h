#pragma once

#include "workflows/check/checker.h"
#include "builds/build_folder.h"

namespace accdoctor {

/// Judges each target of a build, or of one of its subfolders. Throws InputError if none can be judged.
Report check_build(const std::string& folder, Checker& checker);

}  // namespace accdoctor
