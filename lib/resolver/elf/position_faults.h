#pragma once

#include "resolver/elf/live_code.h"

namespace accdoctor {

/// The GIMPLE objects whose options do not suit this output. Whether they fail shows only in the code made
/// of them.
Files find_doubtful_lto(const HostLink& link, const LinkerLine& line);

/// The objects with a relocation that this output cannot hold.
std::vector<NonPic> find_non_pic(const HostLink& link, const LinkerLine& line, const LiveCode& live);

}  // namespace accdoctor
