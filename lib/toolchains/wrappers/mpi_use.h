#pragma once

#include "toolchains/resolution.h"
#include "toolchains/queries.h"

namespace accdoctor {

/// Fills in `link.mpi`, once its objects, libraries and unresolved symbols are known.
void judge_mpi_use(Link& link, DriverQueries& queries);

}  // namespace accdoctor
