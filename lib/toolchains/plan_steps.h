#pragma once

#include "toolchains/link_plan.h"

namespace accdoctor {

/// Each replaces the plan's `host_driver` and `host_arguments` by the command that this driver would run.
void unwrap_mpi(LinkPlan& plan, const std::string& driver_as, DriverQueries& queries);
void unwrap_nvcc(LinkPlan& plan, DriverQueries& queries);

void unwrap_cray(LinkPlan& plan, const InputFacts& facts, DriverQueries& queries);
/// A bare nvlink command, which has no host link.
void plan_nvlink(LinkPlan& plan, DriverQueries& queries);
/// Turns them into the linker's words.
void expand_host_driver(LinkPlan& plan, const InputFacts& facts, DriverQueries& queries);

/// The linker that a driver would start. `printed` is the program of its print-only output.
Linker choose_linker(const Arguments& arguments, const std::string& printed, const Words& own_folders);
/// A -B folder that holds a linker and none of the compiler's own files.
bool only_chooses_linker(const Argument& argument);

inline constexpr std::string_view kArchOptions = "-arch -code -gencode";
/// All that those options name, virtual ones too.
std::vector<Arch> named_targets(const Arguments& arguments);
/// The targets of the nvlink commands that nvcc --dryrun printed.
std::vector<Arch> printed_archs(const std::string& output);
/// Reads the arguments of nvcc, or of nvlink itself.
NvlinkStep read_nvlink_step(const Arguments& arguments);

}  // namespace accdoctor
