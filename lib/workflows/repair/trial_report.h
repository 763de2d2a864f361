#pragma once

#include "workflows/repair/trial.h"

namespace accdoctor {

/// Adds the faults of one round. A round with the command and the objects as given starts the report afresh.
void add_round(Report& report, const Report& first, const Repair& repair, bool is_as_given,
               const Words& ignored);

/// Marks the fixes that were verified, and withdraws a link that the real tools refused.
void settle_report(Trial& trial, bool was_tried);

}  // namespace accdoctor
