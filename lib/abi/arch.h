#pragma once

#include <compare>
#include <optional>
#include <string>
#include <string_view>

namespace accdoctor {

/// A GPU architecture: 90 and 'a' for sm_90a.
struct Arch {
  int number = 0;
  char suffix = '\0';
  auto operator<=>(const Arch&) const = default;
};

/// Reads sm_90a, compute_90, lto_90 or cc90.
std::optional<Arch> parse_arch(std::string_view text);

std::string to_string(Arch arch, std::string_view prefix = "sm_");

}  // namespace accdoctor
