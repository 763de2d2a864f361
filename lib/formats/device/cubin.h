#pragma once

#include <string_view>

#include "formats/device/device_code.h"

namespace accdoctor {

/// The architecture of a loose cubin, in either ABI.
Arch cubin_arch(const Binary& cubin);
/// Finished code (ET_EXEC), as opposed to code that still needs a device link.
bool is_final_cubin(std::string_view bytes);
DeviceCode read_cubin(const Binary& owner, std::string_view bytes, Detail detail);

}  // namespace accdoctor
