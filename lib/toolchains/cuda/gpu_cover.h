#pragma once

#include "toolchains/resolution.h"

namespace accdoctor {

/// Holds the device code of the link's objects and libraries against `link.targets`.
void judge_gpu_cover(Link& link, DriverQueries& queries);

}  // namespace accdoctor
