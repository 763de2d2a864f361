#pragma once

#include <optional>
#include <string>

#include "formats/device/image.h"

namespace accdoctor {

/// The processor that accdoctor runs on.
Machine this_machine();

/// Where the linker and the loader look when nothing else is said.
Words system_library_folders(Machine machine);
/// The newest GCC's own folder, which holds libgcc, libstdc++.so and libgfortran.so.
Words gcc_library_folders(Machine machine);
/// The library folders of the CUDA Toolkit on PATH, in CUDA_HOME or in /usr/local/cuda; stubs last.
Words cuda_library_folders();

/// Whether that toolkit has the library that nvlink needs for -dlto, where nvcc says it is.
bool has_device_optimiser();

/// The library folders of the HPC SDK on PATH, in its environment variables, or else in its default place.
Words nvhpc_library_folders(Machine machine);
/// The first of these drivers in the same places, or only below the folder `given`, which may be any level of
/// an installation. Among several releases `release` comes first, and then the newest.
std::optional<std::string> find_nvhpc_driver(const Words& names, const std::string& given,
                                             std::optional<Version> release);
/// The library folder of each Flang on PATH or in /usr/lib, which holds its runtime among much of LLVM.
Words flang_library_folders();

/// The oldest GPU that a CUDA release builds for.
Arch oldest_arch(Version toolkit);

}  // namespace accdoctor
