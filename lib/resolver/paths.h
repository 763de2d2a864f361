#pragma once

#include <functional>
#include <vector>

#include "resolver/resolve.h"

namespace accdoctor {

/// The links that the files given to `check` stand for: one for each finished file that no other of them
/// loads, and one for all the loose files.
std::vector<Link> links_from_paths(const Words& paths, Workspace& workspace);

/// The first of those two kinds. `resolve` may give nothing for a file.
std::vector<Link> links_of_finished(Files finished,
                                    const std::function<std::optional<Link>(const Binary&)>& resolve);

}  // namespace accdoctor
