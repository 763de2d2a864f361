#include "check/identity.h"
#include "check/ignores.h"
#include "report/ci.h"
#include "report/json.h"
#include "subcommands.h"
#include "toolchain/gpu_targets.h"

namespace accdoctor {

void DiagnosisOptions::set_up(Checker& checker) const {
  link.validate();
  Workspace& workspace = checker.workspace;
  workspace.targets = parse_gpu_targets(link.gpu.gpus, link.gpu.driver, workspace.queries);
  workspace.search_folders = link.search_folders;
  checker.trusts_build = trust_build;
  checker.ignored = link.ignored;
  checker.driver_as = link.driver_as;
}

void DiagnosisOptions::finish(Report& report) const {
  drop_ignored(report, {link.ignored, ignored_symbols, ignored_paths});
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
