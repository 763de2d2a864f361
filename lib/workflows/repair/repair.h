#pragma once

#include "resolver/resolve.h"

namespace accdoctor {

struct RepairLimits {
  Words ignored;  // rules whose faults are left alone
  bool keeps_driver = false;
};

/// A link with every link fix merged in, as the models predict it.
struct Repair {
  LinkSteps steps;
  /// The diagnosis of `steps`.
  Report last;
  bool changed = false;
  /// False if the fixes go round in a circle, or bring in a file that cannot be read.
  bool settled = true;
  /// The faults that showed only after a first repair, and were repaired too.
  std::vector<Finding> met;
  /// The faults of `last` that no link fix repairs.
  std::vector<Finding> left;
  std::vector<Words> tried;
};

/// Merges the link fixes of `first`, the diagnosis of `steps`, and diagnoses the result again until none is
/// left, since one fault hides the next.
Repair repair_link(const LinkSteps& steps, const Report& first, const RepairLimits& limits,
                   Workspace& workspace);

/// The same from `repair.last` on.
void continue_repair(Repair& repair, const RepairLimits& limits, Workspace& workspace);

/// Fills in the commands of the report's link fixes, and `link_commands` if the repair is complete.
void record_repair(Report& report, const Repair& repair, const Words& ignored);

/// An error or a warning of a rule that is not ignored.
bool needs_repair(const Finding& finding, const Words& ignored);

}  // namespace accdoctor
