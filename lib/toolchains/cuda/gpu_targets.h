#pragma once

#include "formats/device/compatibility.h"
#include "toolchains/queries.h"

namespace accdoctor {

/// Reads the values of --gpu and --driver-version. Throws InputError for one that makes no sense.
GpuTargets parse_gpu_targets(const Words& gpus, const std::string& driver, DriverQueries& queries);

}  // namespace accdoctor
