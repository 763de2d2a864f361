#pragma once

#include "formats/device/compatibility.h"
#include "gpu/child.h"
#include "gpu/report.h"

namespace accdoctor {

/// Adds the visible GPUs to the report, or says what is missing. Returns whether there is one.
bool find_gpus(Children& children, ProbeReport& report);

/// Runs the built-in saxpy and sort on each GPU. Throws InputError if there is a GPU, and no such kernels.
ProbeReport probe_machine(Children& children);

/// Their architectures and their driver.
GpuTargets targets_of(const std::vector<Device>& devices);

/// "crashed (Segmentation fault)", "did not end within 60 seconds".
std::string how_it_ended(const Run& run, const ProbeSettings& settings);

}  // namespace accdoctor
