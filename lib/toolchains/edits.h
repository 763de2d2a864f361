#pragma once

#include "findings/remedy.h"
#include "toolchains/link_plan.h"

namespace accdoctor {

/// The words that these remedies add to a command of that syntax.
Words spell(const Remedies& remedies, Tool syntax);

/// The steps with the remedies of several fixes merged in.
LinkSteps apply_remedies(const LinkSteps& steps, const std::vector<Remedies>& fixes);

}  // namespace accdoctor
