#pragma once

#include "findings/finding.h"

namespace accdoctor {

/// The whole is known no better than its weakest part.
void absorb(Report& all, Report part);

/// Makes one finding of those that several links share, and puts errors first, then warnings, then notes.
void settle(Report& report);

/// The real path of the file that heads a finding.
std::string subject_path(const Finding& finding);

}  // namespace accdoctor
