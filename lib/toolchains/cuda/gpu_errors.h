#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "findings/gpu_error.h"
#include "support/text.h"

namespace accdoctor {

inline constexpr int kOutOfMemoryError = 2;
inline constexpr int kStubDriverError = 34;
inline constexpr int kUnavailableError = 46;
inline constexpr int kNoDeviceError = 100;
inline constexpr std::string_view kAskTheSite =
    "see what nvidia-smi says on this node, and tell the site's administrators";

extern const std::span<const GpuErrorKind> kCudaErrors;

}  // namespace accdoctor
