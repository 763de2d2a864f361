#pragma once

#include "link/link.h"

namespace accdoctor {

/// Drops the faults that a source file on the line, or unread bitcode, may undo: by defining a symbol itself,
/// it can keep an archive member or a shared library out of the link.
void drop_what_sources_may_settle(Link& link);

}  // namespace accdoctor
