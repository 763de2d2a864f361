#pragma once

#include "toolchains/resolution.h"
#include "findings/finding.h"
#include "builds/build_folder.h"

namespace accdoctor {

/// Puts the repair first in the finding, in CMake's or Meson's words, and tells it where its target is
/// declared.
void add_build_fix(Finding& finding, const Link& link, const Build& build, const BuildTarget& target);

}  // namespace accdoctor
