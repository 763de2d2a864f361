#pragma once

#include <set>

#include "toolchains/linker_line.h"

namespace accdoctor {

/// Takes out of a resolved link the faults that are not certain, and leaves a gap for each kind that is worth
/// a note.
void drop_doubtful_faults(Link& link, const LinkerLine& line, const std::set<std::string>& missed,
                          bool was_refused);

}  // namespace accdoctor
