#pragma once

#include <functional>

#include <llvm/DebugInfo/DWARF/DWARFContext.h>

#include "formats/binary.h"

namespace accdoctor {

/// Calls `read` with the DWARF of a host object or a cubin. Damaged parts read as absent, or end the call
/// early.
void with_dwarf(const Binary& file, const std::function<void(llvm::DWARFContext&)>& read);

}  // namespace accdoctor
