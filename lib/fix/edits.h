#pragma once

#include <vector>

#include "link/resolve.h"
#include "rules/finding.h"

namespace accdoctor {

/// The steps with these edits merged in. An edit that changes the driver is applied alone, since the others
/// are spelled for the old one.
LinkSteps apply_edits(const LinkSteps& steps, const std::vector<LinkEdit>& edits);

}  // namespace accdoctor
