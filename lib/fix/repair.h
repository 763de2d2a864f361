#pragma once

#include "link/workspace.h"
#include "rules/finding.h"
#include "toolchain/command.h"

namespace accdoctor {

/// Merges the link fixes of `report` into `command`, and diagnoses the result again until it is clean, since
/// one fault hides the next. Fills in the fixes' commands, and `link_commands` if the repair is complete.
/// Faults of the `ignored` rules are left alone.
void propose_repair(const Command& command, Report& report, const Words& ignored, Workspace& workspace);

}  // namespace accdoctor
