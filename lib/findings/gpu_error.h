#pragma once

#include <cstdint>
#include <string>
#include <string_view>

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

/// An error of a process on the GPU.
struct GpuError {
  const GpuErrorKind* kind = nullptr;  // null for one that is not known
  int code = 0;
  std::string function;  // of the API, where it is known
  std::string kernel;
  std::string place;  // FILE:LINE

  [[nodiscard]] ErrorCause cause() const { return kind == nullptr ? ErrorCause::other : kind->cause; }
  /// "error 700 (an illegal memory access was encountered)".
  [[nodiscard]] std::string describe() const;
};

inline constexpr std::string_view kDataRegion =
    "put the variable in a data region around the construct that names it";

}  // namespace accdoctor
