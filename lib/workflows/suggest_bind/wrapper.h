#pragma once

#include "abi/declaration.h"

namespace accdoctor {

/// The way to a device function for a compiler without a bind clause.
struct Wrapper {
  std::string source;  // empty where the function has C linkage and passes no structure
  /// A script for `sed -E` that lets GCC call the function in the PTX of that source, or else in its own.
  std::string ptx_edit;
};

/// Turns `routine` into what the caller then declares. Leaves it alone if a type is unknown.
Wrapper wrap(Routine& routine, Words& notes);

inline constexpr const char* kWrapperCaption = "Compile this, as wrapper.cu, with nvcc -dc:";

struct Instructions {
  std::string caption;
  Words commands;
};

/// How GCC is given the function `name`; none without a `ptx_edit`.
Instructions steps_without_bind(const Wrapper& wrapper, const std::string& name);

}  // namespace accdoctor
