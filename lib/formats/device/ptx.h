#pragma once

#include <string_view>

#include "formats/device/device_code.h"

namespace accdoctor {

/// Whether the first thing after any comments is a .version directive.
bool is_ptx(std::string_view text);
Arch ptx_arch(std::string_view text);
Version ptx_version(std::string_view text);
DeviceCode read_ptx(const Binary& owner, std::string_view text, Detail detail);

}  // namespace accdoctor
