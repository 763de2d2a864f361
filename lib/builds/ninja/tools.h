#pragma once

#include "builds/build_folder.h"

namespace accdoctor {

/// Adds the links that `ninja -t` lists, to the targets that the build has or as new ones.
void read_ninja_links(Build& build);

}  // namespace accdoctor
