#pragma once

#include "formats/binary.h"

namespace accdoctor {

/// The objects below a Makefile that none of the folder's programs, libraries and archives was made from.
/// Their link may have failed.
Files find_unlinked_objects(const Files& loose, const Files& finished, const std::string& top);

}  // namespace accdoctor
