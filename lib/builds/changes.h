#pragma once

#include "builds/build_system.h"
#include "formats/file_store.h"
#include "toolchains/resolution.h"

namespace accdoctor {

/// Puts the repair first in each finding, in the words of the target's build system, and tells the finding
/// where its target is declared.
void add_build_fixes(std::vector<Finding>& findings, const Link& link, const Build& build,
                     const BuildTarget& target, FileStore& store);

/// In its build file, for a system that has `line_of`; 1 if that file cannot be read.
size_t declaring_line(const BuildTarget& target, const Build& build);

/// What makes the build do what one fix of the finding says. Empty if that is not known.
std::vector<BuildChange> changes_for(const Fix& fix, const Finding& finding, const Link& link,
                                     const Build& build, const BuildTarget& target, FileStore& store);

}  // namespace accdoctor
