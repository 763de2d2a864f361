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

}  // namespace accdoctor
