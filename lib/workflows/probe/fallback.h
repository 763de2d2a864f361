#pragma once

#include "gpu/trace.h"
#include "rules/rules.h"
#include "toolchains/workspace.h"

namespace accdoctor {

/// Looks for the reason why a traced run stayed on the host. `file` is its program or library, or null.
Fallback examine_fallback(const Trace& trace, const Binary* file, Children& children, Workspace& workspace);

}  // namespace accdoctor
