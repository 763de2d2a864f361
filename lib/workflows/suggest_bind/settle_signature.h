#pragma once

#include <cstdint>
#include <optional>

#include "workflows/suggest_bind/catalogue.h"
#include "formats/debug/signatures.h"
#include "abi/type.h"

namespace accdoctor {

enum class ResultSource : uint8_t { unknown, name, debug_info, device_code, option };

/// The parameters as they are really passed, with `this` and the address of a result, each with a label.
struct SettledSignature {
  Signature signature;
  ResultSource result_source = ResultSource::unknown;
  Words notes;
};

/// Combines the mangled name, the debug information and `returns`, and holds each type against the size that
/// the device code has for it. What they do not settle stays unknown.
SettledSignature settle_signature(const Entry& function, const DebugSignature* debug,
                                  const std::optional<Type>& returns);

}  // namespace accdoctor
