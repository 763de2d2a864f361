#pragma once

#include <utility>
#include <vector>

#include "formats/binary.h"

namespace accdoctor {

/// What an object's .eh_frame names on behalf of each section of code: its personality routine and its
/// exception table. Pairs of a section and a symbol.
std::vector<std::pair<uint32_t, uint32_t>> find_unwind_uses(const Binary& object,
                                                            const std::vector<Relocation>& relocations);

}  // namespace accdoctor
