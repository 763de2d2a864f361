#include "fix/repair.h"

#include <algorithm>

#include "fix/edits.h"
#include "rules/rules.h"
#include "support/error.h"
#include "support/lists.h"

namespace accdoctor {
namespace {

// Each round brings one more layer of libraries into order; real links are far shallower.
constexpr int kMostRounds = 32;

/// The first fix with an edit, or null.
template <class Fixes>
auto* link_fix(Fixes& fixes) {
  const auto fix = std::ranges::find_if(fixes, [](const Fix& one) { return one.edit.has_value(); });
  return fix == fixes.end() ? nullptr : &*fix;
}

struct Outlook {
  std::vector<LinkEdit> edits;
  std::vector<Finding> beyond_relinking;
};

Outlook look_at(const Report& report, const Words& ignored) {
  Outlook outlook;
  for (const Finding& finding : report.findings) {
    if (finding.severity == Severity::note || contains(ignored, finding.rule)) continue;
    const Fix* fix = link_fix(finding.fixes);
    if (fix == nullptr) {
      outlook.beyond_relinking.push_back(finding);
    } else {
      outlook.edits.push_back(fix->edit.value_or(LinkEdit{}));
    }
  }
  return outlook;
}

std::vector<Words> commands_of(const LinkSteps& steps) {
  std::vector<Words> commands;
  if (steps.device_link) commands.push_back(steps.device_link->words());
  commands.push_back(steps.link.words());
  return commands;
}

/// Faults that show only once the first ones are repaired.
void note_next_faults(Report& report, std::vector<Finding> faults) {
  for (Finding& fault : faults) {
    const auto is_known = [&](const Finding& known) {
      return known.rule == fault.rule && known.severity != Severity::note;
    };
    if (std::ranges::any_of(report.findings, is_known)) continue;
    fault.severity = Severity::note;
    fault.fails_at = Stage::none;
    fault.details.insert(fault.details.begin(), "This shows once the link is repaired as proposed.");
    report.findings.push_back(std::move(fault));
  }
}

}  // namespace

void propose_repair(const Command& command, Report& report, const Words& ignored, Workspace& workspace) {
  Outlook outlook = look_at(report, ignored);
  if (outlook.edits.empty()) return;
  const bool relinking_may_do = outlook.beyond_relinking.empty();
  bool fully_checked = false;
  bool may_fail = false;
  LinkSteps steps{.link = command};
  std::vector<Words> tried;
  for (int round = 0; round < kMostRounds && !outlook.edits.empty(); ++round) {
    try {
      steps = apply_edits(steps, outlook.edits);
      if (contains(tried, steps.link.words())) return;
      tried.push_back(steps.link.words());
      // The output must load in any environment, so LD_LIBRARY_PATH does not count here.
      const Report next = diagnose(resolve_command(steps, {}, workspace));
      fully_checked = next.complete;
      may_fail = next.may_fail;
      outlook = look_at(next, ignored);
    } catch (const InputError&) {
      // The repair would bring in a file that cannot be read. The diagnosis stands, without a command.
      return;
    }
  }
  if (!outlook.edits.empty()) return;

  for (Finding& finding : report.findings) {
    Fix* fix = link_fix(finding.fixes);
    if (finding.severity != Severity::note && fix != nullptr) fix->commands = commands_of(steps);
  }
  // A fault that has merely gone out of sight, behind a driver that is not installed, is not repaired.
  if (outlook.beyond_relinking.empty() && !may_fail && (relinking_may_do || fully_checked))
    report.link_commands = commands_of(steps);
  note_next_faults(report, std::move(outlook.beyond_relinking));
}

}  // namespace accdoctor
