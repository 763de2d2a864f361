#pragma once

#include <vector>

#include "resolver/resolve.h"
#include "findings/finding.h"

namespace accdoctor {

/// The steps with these edits merged in.
LinkSteps apply_edits(const LinkSteps& steps, const std::vector<LinkEdit>& edits);

}  // namespace accdoctor
