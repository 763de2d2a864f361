#pragma once

#include <string>

#include "rules/finding.h"

namespace accdoctor {

/// The findings that the user does not want to see.
struct Ignores {
  Words rules;
  /// Shell patterns. A finding goes if each of its symbols matches one, as it stands or demangled.
  Words symbols;
  /// Shell patterns, or folders, for the file that heads a finding. One without a slash is for any part of
  /// its path.
  Words paths;
};

void drop_ignored(Report& report, const Ignores& ignores);

}  // namespace accdoctor
