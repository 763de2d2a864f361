#pragma once

#include "abi/type.h"
#include "formats/binary.h"

namespace accdoctor {

struct DebugSignature {
  /// With `this` and, in device code, the address of a result that is returned through memory.
  Signature signature;
  /// Its parameters have the types of the source, which do not show that Fortran passes addresses.
  bool is_fortran = false;
};

/// What the debug information of a host object or a cubin says of these functions.
std::map<std::string, DebugSignature> read_debug_signatures(const Binary& file,
                                                            const std::set<std::string>& symbols);

}  // namespace accdoctor
