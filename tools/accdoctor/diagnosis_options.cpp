#include "output/ci.h"
#include "output/identity.h"
#include "output/json.h"
#include "rules/ignores.h"
#include "subcommands.h"
#include "support/permissions.h"
#include "support/system.h"

namespace accdoctor {

void DiagnosisOptions::set_up(Checker& checker) const {
  if (no_exec) forbid_programs();
  if (trust_build) trust_named_programs();
  link.set_up(checker.workspace);
  checker.ignores = {link.ignored, ignored_symbols, ignored_paths, real_path(".")};
  checker.driver_as = link.driver_as;
}

void finish_report(Report& report, const Checker& checker, bool verbose) {
  drop_ignored(report, checker.ignores);
  if (!verbose)
    std::erase_if(report.findings,
                  [](const Finding& finding) { return finding.bearing == Bearing::routine; });
  identify_findings(report);
}

std::string render(const Report& report, const OutputOptions& output) {
  if (output.json()) return to_json(report);
  if (output.format == "sarif") return to_sarif(report, ACCDOCTOR_VERSION);
  if (output.format == "github") return to_github(report);
  if (output.format == "gitlab") return to_gitlab(report);
  return output.format == "junit" ? to_junit(report) : to_text(report, output.style());
}

}  // namespace accdoctor
