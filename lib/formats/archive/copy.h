#pragma once

#include "formats/binary.h"

namespace accdoctor {

/// Writes a plain, indexed copy of the archive at `path` to `copy`, with the file `replacement` in place of
/// the member that has the name and the bytes of `member`.
void copy_archive(const std::string& path, const Binary& member, const std::string& replacement,
                  const std::string& copy);

}  // namespace accdoctor
