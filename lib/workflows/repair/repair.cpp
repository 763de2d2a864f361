#include "workflows/repair/repair.h"

#include "rules/rules.h"
#include "support/error.h"
#include "toolchains/edits.h"

namespace accdoctor {
namespace {

// Each round brings one more layer of libraries into order; real links are far shallower.
constexpr int kMostRounds = 32;

/// The first fix that changes the link, or null.
template <class Fixes>
auto* link_fix(Fixes& fixes, bool keeps_driver = false) {
  const auto fix = find_if(
      fixes, [&](const Fix& one) { return one.changes_link() && (!keeps_driver || !one.changes_driver()); });
  return fix == fixes.end() ? nullptr : &*fix;
}

/// The edits that `repair.last` calls for. Sorts its faults into `met` and `left`.
std::vector<Remedies> take_edits(Repair& repair, const RepairLimits& limits) {
  std::vector<Remedies> edits;
  repair.left.clear();
  for (const Finding& finding : repair.last.findings) {
    if (!needs_repair(finding, limits.ignored)) continue;
    const Fix* fix = link_fix(finding.fixes, limits.keeps_driver);
    if (fix == nullptr) {
      repair.left.push_back(finding);
      continue;
    }
    edits.push_back(fix->remedies);
    if (repair.changed) repair.met.push_back(finding);
  }
  return edits;
}

/// Faults that show only once the first ones are repaired.
void note_next_faults(Report& report, std::vector<Finding> faults) {
  for (Finding& fault : faults) {
    const auto is_known = [&](const Finding& known) {
      return known.rule == fault.rule && known.severity != Severity::note;
    };
    if (any_of(report.findings, is_known)) continue;
    fault.severity = Severity::note;
    fault.fails_at = Stage::none;
    fault.details.insert(fault.details.begin(), "This shows once the link is repaired as proposed.");
    report.findings.push_back(std::move(fault));
  }
}

}  // namespace

bool needs_repair(const Finding& finding, const Words& ignored) {
  return finding.severity != Severity::note && !contains(ignored, finding.rule->id);
}

Repair repair_link(const LinkSteps& steps, const Report& first, const RepairLimits& limits,
                   Workspace& workspace) {
  Repair repair{.steps = steps, .last = first};
  continue_repair(repair, limits, workspace);
  return repair;
}

void continue_repair(Repair& repair, const RepairLimits& limits, Workspace& workspace) {
  repair.settled = true;
  for (int round = 0; round < kMostRounds; ++round) {
    const std::vector<Remedies> edits = take_edits(repair, limits);
    if (edits.empty()) return;
    try {
      LinkSteps next = apply_remedies(repair.steps, edits);
      if (contains(repair.tried, next.link.words())) break;
      repair.tried.push_back(next.link.words());
      // The output must load in any environment, so LD_LIBRARY_PATH does not count here.
      repair.last = diagnose(resolve_command(next, {}, workspace));
      repair.steps = std::move(next);
      repair.changed = true;
    } catch (const InputError&) {
      break;
    }
  }
  repair.settled = false;
}

void record_repair(Report& report, const Repair& repair, const Words& ignored) {
  if (!repair.changed || !repair.settled) return;
  bool relinking_may_do = true;
  for (Finding& finding : report.findings) {
    Fix* fix = link_fix(finding.fixes);
    relinking_may_do &= fix != nullptr || !needs_repair(finding, ignored);
    if (finding.severity != Severity::note && fix != nullptr) fix->commands = commands_of(repair.steps);
  }
  // A fault that has merely gone out of sight, behind a driver that is not installed, is not repaired.
  if (repair.left.empty() && !repair.last.may_fail && (relinking_may_do || repair.last.complete))
    report.link_commands = commands_of(repair.steps);
  note_next_faults(report, repair.left);
}

}  // namespace accdoctor
