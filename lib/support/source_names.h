#pragma once

#include "support/text.h"

namespace accdoctor {

inline bool is_header_name(std::string_view path) {
  return matches("*.h *.hh *.hp *.hpp *.hxx *.h++ *.H *.tcc *.cuh", path);
}

inline bool is_fortran_name(std::string_view path) {
  return matches("*.[fF] *.[fF][0-9][0-9] *.for *.FOR *.ftn *.fpp *.i90 *.cuf *.CUF", path);
}

/// Whether a driver would compile a file of this name, or take it for a header.
inline bool is_source_name(std::string_view path) {
  return matches("*.c *.i *.cc *.cp *.cpp *.cxx *.c++ *.C *.ii *.cu *.hip *.[sS] *.sx", path) ||
         is_fortran_name(path) || is_header_name(path);
}

inline bool is_shared_library_name(std::string_view path) { return matches("*.so *.so.*", path); }
/// For a search of folders, which should pass over libx.so.debug and the like.
inline constexpr std::string_view kSharedObjects = "*.so *.so.[0-9]*";

}  // namespace accdoctor
