#pragma once

#include <string>

#include "findings/finding.h"

namespace accdoctor {

/// The nearest folder with a .git, from the current one up; else the CI job's workspace, or the current
/// folder.
std::string repository_root();

/// Gives each finding its place and its fingerprint.
void identify_findings(Report& report);

/// The first half stands for the rule and the file, the second for the cause. Neither depends on a line
/// number, a temporary name or where the checkout is.
std::string fingerprint_of(const Finding& finding, const std::string& root);
inline constexpr size_t kHalfOfFingerprint = 16;

/// Without the part of nvcc's module ids that depends on the path and changes with each build.
std::string stable_symbol(const std::string& symbol);

}  // namespace accdoctor
