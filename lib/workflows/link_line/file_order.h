#pragma once

#include "formats/binary.h"
#include "toolchains/driver.h"

namespace accdoctor {

/// The words that name these files to a driver: objects first, then each library before those that it needs,
/// with archives that need each other in a group. `exports_archives` links in full the archives that nothing
/// else uses, as a shared object without objects of its own wants.
Words ordered_file_words(const Files& files, Tool syntax, bool exports_archives);

}  // namespace accdoctor
