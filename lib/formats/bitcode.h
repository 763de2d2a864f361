#pragma once

#include "formats/file_store.h"

namespace accdoctor {

/// Fills in `file` from its `bytes`, which are LLVM bitcode. Where its symbols cannot be told, as when it
/// comes from a later LLVM, its kind becomes `bitcode`.
void read_bitcode(Binary& file, FileStore& store);

}  // namespace accdoctor
