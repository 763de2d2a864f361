#pragma once

#include "workflows/check/checker.h"
#include "builds/build_folder.h"

namespace accdoctor {

/// An output that is newer than its inputs shows that the real linker accepted them. Without one, a link in
/// which the model finds nothing may still have failed.
void weigh_built_output(Report& report, const Link& link, const Build& build, const BuildTarget& target,
                        Checker& checker);

}  // namespace accdoctor
