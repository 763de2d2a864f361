#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "support/text.h"

namespace accdoctor {

enum class ErrorCause : uint8_t {
  other,
  kernel_fault,  // it ruins the context, so no program can go on from it
  broken_gpu,    // and so does this
  no_code,
  ptx_too_new,
  no_offload_image,
  mixed_runtimes,

  machine,
  busy,
};

/// An error of CUDA's or of an OpenACC runtime's. CUDA's runtime and driver number theirs alike.
struct GpuErrorKind {
  int code = 0;  // 0 for a message without a number
  ErrorCause cause = ErrorCause::other;
  /// What the runtimes print for it, with | between the forms. The first is CUDA's own text.
  std::string_view texts;
  std::string_view advice;

  [[nodiscard]] std::string_view text() const { return texts.substr(0, texts.find('|')); }
};

inline constexpr int kOutOfMemoryError = 2;
inline constexpr int kStubDriverError = 34;
inline constexpr int kUnavailableError = 46;
inline constexpr int kNoDeviceError = 100;
inline constexpr std::string_view kAskTheSite =
    "see what nvidia-smi says on this node, and tell the site's administrators";

/// Each line that reports an error holds one of these.
Words gpu_error_cues();

/// Null for a code that the table lacks.
const GpuErrorKind* find_gpu_error(int code);

/// The error whose text a line of output holds, or null.
const GpuErrorKind* find_gpu_error(std::string_view line);

}  // namespace accdoctor
