#pragma once

#include <llvm/Support/Error.h>

#include "formats/binary.h"
#include "support/error.h"

namespace accdoctor {

/// Turns LLVM's error into an InputError that names the file.
inline void require_sound(llvm::Error error, const Binary& file) {
  if (error) throw InputError(file.name(), "cut short or damaged (" + llvm::toString(std::move(error)) + ")");
}
template <class T>
T unwrap(llvm::Expected<T> value, const Binary& file) {
  require_sound(value.takeError(), file);
  return std::move(*value);
}

}  // namespace accdoctor
