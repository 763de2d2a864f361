#pragma once

#include "abi/type.h"

namespace accdoctor {

/// What a C++ function's symbol says of it. Only a template's symbol has the result, and an enumeration
/// cannot be told from a structure.
struct MangledSignature {
  Signature signature;
  /// The class or namespace around it, as a record; unknown at file scope.
  Type scope;
  /// The name proves that it takes `this`. Most member functions' names do not.
  bool has_this = false;
  bool is_variadic = false;
};

std::optional<MangledSignature> read_mangled_signature(std::string_view symbol);

}  // namespace accdoctor
