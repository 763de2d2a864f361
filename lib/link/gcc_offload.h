#pragma once

#include "link/link.h"
#include "link/workspace.h"

namespace accdoctor {

/// The object that GCC's link makes for offload code, which needs the tables that -fopenacc brings.
const Binary& offload_table_object(Machine machine, FileStore& store);

/// Models GCC's device link over the offload code in `link.objects`.
void add_gcc_offload_link(Link& link, const GccOffloadStep& step, Workspace& workspace);

}  // namespace accdoctor
