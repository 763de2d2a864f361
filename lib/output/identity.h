#pragma once

#include "findings/finding.h"

namespace accdoctor {

/// The nearest folder with a .git, from the current one up; else the CI job's workspace, or the current
/// folder.
std::string repository_root();

/// Gives each finding its place and its fingerprint.
void identify_findings(Report& report);

/// The first half stands for the rule and the file, the second for the symbols or else the facts. Neither
/// depends on wording, a line number, a temporary name or where the checkout is.
inline constexpr size_t kHalfOfFingerprint = 16;

/// Without the part of a device module's id that depends on the path and changes with each build.
std::string stable_symbol(const std::string& symbol);

/// Without folders and punctuation.
Words stable_words(const std::string& text);
/// The same of the names and numbers in its message.
Words stable_facts(const Finding& finding);

}  // namespace accdoctor
