#include "workflows/repair/trial.h"

namespace accdoctor {
namespace {

/// A fault that showed only behind others, unless the report has it.
void add_later_finding(Report& report, Finding finding) {
  const auto is_same = [&](const Finding& known) {
    return known.rule == finding.rule && known.message == finding.message &&
           known.files.front() == finding.files.front();
  };
  if (any_of(report.findings, is_same)) return;
  finding.details.insert(finding.details.begin(), "This shows once the other faults are repaired.");
  report.findings.push_back(std::move(finding));
}

}  // namespace

void add_round(Report& report, const Report& first, const Repair& repair, bool is_as_given,
               const Words& ignored) {
  if (is_as_given) report = {.complete = first.complete, .link_commands = first.link_commands};
  for (const Finding& finding : first.findings) {
    // What check only notes as the next fault is a fault here.
    const bool is_foreseen =
        finding.severity == Severity::note && contains(repair.left, finding.message, &Finding::message);
    if (is_as_given && !is_foreseen && !contains(ignored, finding.rule->id) &&
        finding.bearing != Bearing::routine)
      report.findings.push_back(finding);
    if (!is_as_given && needs_repair(finding, ignored)) add_later_finding(report, finding);
  }
  for (const Finding& finding : repair.met) add_later_finding(report, finding);
  for (const Finding& finding : repair.left) add_later_finding(report, finding);
}

void settle_report(Trial& trial, bool was_tried) {
  Report& report = trial.report;
  const bool is_repaired = trial.verified && trial.changes_link();
  if (was_tried)
    report.link_commands =
        is_repaired && trial.compiles.empty() ? commands_of(trial.repaired) : std::vector<Words>{};
  // Where every fault had a link fix, a failure is the fixes' own.
  const bool is_refuted =
      was_tried && all_of(report.findings, [](const Finding& finding) {
        return finding.severity == Severity::note || any_of(finding.fixes, &Fix::changes_link);
      });
  for (Finding& finding : report.findings) {
    const auto fix = find_if(finding.fixes, &Fix::changes_link);
    if (fix == finding.fixes.end() || finding.severity == Severity::note) continue;
    // A compile fix that stands before it has taken its place.
    const bool is_replaced = !trial.compiles.empty() && finding.fixes.front().kind == FixKind::compile;
    if (is_repaired && !is_replaced) {
      fix->confidence = Confidence::verified;
      fix->commands = commands_of(trial.repaired);
    } else if (is_refuted) {
      fix->commands.clear();
    }
  }
  sort_by_severity(report);
}

}  // namespace accdoctor
