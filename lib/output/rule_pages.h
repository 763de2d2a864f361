#pragma once

#include <span>
#include <string>
#include <string_view>

namespace accdoctor {

/// A page of docs/rules, compiled in.
struct RulePage {
  std::string_view rule;
  std::string_view text;

  /// The paragraph under the heading.
  [[nodiscard]] std::string_view summary() const;
};

std::span<const RulePage> rule_pages();

/// Throws InputError, with the nearest name, for a rule that does not exist.
const RulePage& rule_page(const std::string& rule);

}  // namespace accdoctor
