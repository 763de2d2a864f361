#pragma once

#include "formats/binary.h"

namespace accdoctor {

enum class Result : uint8_t { unknown, none, status };

/// The function that --call names.
struct EntryPoint {
  const Binary* library = nullptr;
  std::string symbol;
  Result result = Result::unknown;
};

/// Finds it by its symbol, or by its name in C++ or Fortran. `result` is what --returns said; else the debug
/// information may tell. Throws InputError unless one of the shared objects exports such a function.
EntryPoint find_entry(const std::string& name, Result result, const Files& files);

}  // namespace accdoctor
