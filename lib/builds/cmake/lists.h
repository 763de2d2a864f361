#pragma once

#include <string>

#include "builds/build_folder.h"

namespace accdoctor {

/// What the text of a target's CMakeLists.txt shows of it.
struct ListsFacts {
  /// Of its add_executable or add_library; 1 where a variable or a function hides that.
  size_t line = 1;
  /// CMake refuses target_link_libraries with PRIVATE on a target that has had one without, and the other way
  /// round.
  enum class Signature : uint8_t { keyword, plain, unknown } signature = Signature::keyword;
  /// The words of its set_target_properties and set_property commands.
  Words properties;
  /// The words of its target_link_libraries commands, with variables unexpanded.
  Words libraries;
};

ListsFacts read_lists_facts(const BuildTarget& target);

}  // namespace accdoctor
