#pragma once

#include <span>
#include <string_view>

namespace accdoctor {

struct Parser {
  /// Also the folder of its seeds.
  std::string_view name;
  /// Returns or throws InputError, whatever the bytes are.
  void (*read)(std::string_view bytes);
};

std::span<const Parser> all_parsers();

}  // namespace accdoctor
