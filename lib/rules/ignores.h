#pragma once

#include "findings/finding.h"
#include "logs/log_symptom.h"
#include "toolchains/resolution.h"

namespace accdoctor {

/// What the user does not want to see.
struct Ignores {
  Words rules;
  /// Shell patterns, for a symbol as it stands or demangled.
  Words symbols;
  /// Shell patterns, or folders, for an object or its source. One without a slash is for any part of a path.
  Words paths;
  /// The paths start from here, wherever a link is judged.
  std::string base;
};

/// The rules see only the uses that are not ignored, so that one file's fault cannot hide another's. What
/// they would say of all is kept too, marked as ignored.
Report diagnose(const Link& link, const Ignores& ignores);

bool is_ignored(const Symptom& symptom, const Ignores& ignores);
/// An error or a warning that the user wants to see.
bool is_shown_fault(const Finding& finding, const Ignores& ignores);

void drop_ignored(Report& report, const Ignores& ignores);

}  // namespace accdoctor
