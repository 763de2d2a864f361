#pragma once

#include "findings/finding.h"
#include "support/error.h"

namespace accdoctor {

/// Each is a whole report, of findings that have their places and fingerprints. docs/ci.md has the reference.
std::string to_sarif(const Report& report, std::string_view version);
std::string to_gitlab(const Report& report);
std::string to_junit(const Report& report);
std::string to_github(const Report& report);
std::string to_github(const InputError& error);

/// The first line of a finding, which CI may show alone.
std::string headline(const Finding& finding);
/// All the rest that the text report says of it, with the commands of its fix.
std::string explanation(const Finding& finding);

/// A page of docs/rules, compiled in.
struct RulePage {
  std::string_view rule;
  std::string_view text;

  /// The paragraph under the heading.
  [[nodiscard]] std::string_view summary() const;
  /// For a report, in which another fault's output would mislead.
  [[nodiscard]] std::string without_example() const;
};

std::span<const RulePage> rule_pages();

/// Throws InputError, with the nearest name, for a rule that does not exist.
const RulePage& rule_page(const std::string& rule);

}  // namespace accdoctor
