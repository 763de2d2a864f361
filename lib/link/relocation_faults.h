#pragma once

#include <vector>

#include "link/live_sections.h"

namespace accdoctor {

/// The symbols that the objects' live code needs and that the link does not define, in the order first met.
std::vector<Unresolved> find_unresolved_in_objects(const HostLink& link, const LinkerLine& line,
                                                   const LiveSections& live);

/// The objects that cannot go into this shared object or position-independent program.
std::vector<NonPic> find_non_pic(const HostLink& link, const LinkerLine& line, const LiveSections& live);

}  // namespace accdoctor
