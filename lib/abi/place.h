#pragma once

#include <cstdint>
#include <string>

namespace accdoctor {

/// Where a symbol is used. What the file does not tell is empty, or 0.
struct Place {
  std::string file;
  std::string function;
  std::string source;
  uint32_t line = 0;
  auto operator<=>(const Place&) const = default;
};

}  // namespace accdoctor
