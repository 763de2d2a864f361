#pragma once

#include "link/link.h"

namespace accdoctor {

/// Holds the device code of the link's objects and libraries against `link.targets`.
std::vector<GpuShortfall> find_gpu_shortfalls(const Link& link);

}  // namespace accdoctor
