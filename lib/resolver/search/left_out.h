#pragma once

#include "formats/file_store.h"
#include "toolchains/resolution.h"

namespace accdoctor {

/// Fills in `link.left_out` from the objects that lie beside the command's own.
void find_left_out_objects(Link& link, FileStore& store);

}  // namespace accdoctor
