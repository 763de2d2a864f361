#pragma once

#include "toolchain/link_plan.h"

namespace accdoctor {

/// Each replaces the plan's `host_driver` and `host_arguments` by the command that this driver would run.
void unwrap_mpi(LinkPlan& plan, DriverQueries& queries);
void unwrap_nvcc(LinkPlan& plan, DriverQueries& queries);

/// Turns them into the linker's words.
void expand_host_driver(LinkPlan& plan, const InputFacts& facts, DriverQueries& queries);

NvlinkStep read_nvlink_step(const Arguments& nvcc_arguments);

}  // namespace accdoctor
