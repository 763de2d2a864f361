#pragma once

#include "fix/trial.h"

namespace accdoctor {

/// Adds the faults of one round. A round with the command and the objects as given starts the report afresh.
void add_round(Report& report, const Report& first, const Repair& repair, bool is_as_given,
               const Words& ignored);

/// Adds a fault that showed only behind others, unless the report has it.
void add_later_finding(Report& report, Finding finding);

/// Marks the fixes that were verified, and withdraws a link that the real tools refused.
void settle_report(Trial& trial, bool was_tried);

}  // namespace accdoctor
