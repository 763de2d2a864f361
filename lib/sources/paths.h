#pragma once

#include <vector>

#include "link/link.h"
#include "link/workspace.h"

namespace accdoctor {

/// The links that the paths given to `check` stand for: one for each finished file that no other of them
/// loads, and one for all the loose files.
std::vector<Link> links_from_paths(const Words& paths, Workspace& workspace);

}  // namespace accdoctor
