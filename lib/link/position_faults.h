#pragma once

#include "link/live_code.h"

namespace accdoctor {

/// The objects with a relocation that this output cannot hold.
std::vector<NonPic> find_non_pic(const HostLink& link, const LinkerLine& line, const LiveCode& live);

}  // namespace accdoctor
