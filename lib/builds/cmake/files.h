#pragma once

#include <string>

#include "builds/build_folder.h"

namespace accdoctor {

/// Adds the languages and the targets of a CMake build and, if it has Makefiles, their links.
void read_cmake_files(Build& build);

}  // namespace accdoctor
