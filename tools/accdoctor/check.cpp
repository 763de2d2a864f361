#include <algorithm>
#include <functional>

#include "fix/repair.h"
#include "link/loader.h"
#include "link/resolve.h"
#include "report/json.h"
#include "rules/rules.h"
#include "sources/paths.h"
#include "subcommands.h"
#include "support/lists.h"
#include "toolchain/gpu_targets.h"

namespace accdoctor {
namespace {

Report check_command(const LinkOptions& options, Workspace& workspace) {
  const Command command = options.parse();
  Report report = diagnose(resolve_command({.link = command}, library_path_from_environment(), workspace));
  record_repair(report, repair_link({.link = command}, report, {options.ignored}, workspace),
                options.ignored);
  return report;
}

Report check_paths(const Words& paths, Workspace& workspace) {
  Report all;
  for (const Link& link : links_from_paths(paths, workspace)) {
    const Report report = diagnose(link);
    all.complete &= report.complete;
    append(all.findings, report.findings);
  }
  std::ranges::stable_sort(all.findings, std::greater{}, &Finding::severity);
  return all;
}

void validate(const CheckOptions& options) {
  if (options.link.has_command && !options.paths.empty())
    throw InputError("", "give either files or -- LINK COMMAND, not both");
  if (!options.link.has_command && options.paths.empty())
    throw InputError("", "nothing to check: give files, or -- LINK COMMAND");
  options.link.validate();
}

}  // namespace

int run_check(const CheckOptions& options, const OutputOptions& output) {
  validate(options);
  Workspace workspace(!options.no_exec);
  workspace.targets = parse_gpu_targets(options.link.gpu.gpus, options.link.gpu.driver, workspace.queries);
  workspace.search_folders = options.link.search_folders;
  Report report = options.link.has_command ? check_command(options.link, workspace)
                                           : check_paths(options.paths, workspace);
  std::erase_if(report.findings,
                [&](const Finding& finding) { return contains(options.link.ignored, finding.rule); });
  deliver(output.json() ? to_json(report) : to_text(report, output.style()), output, workspace.files);

  const Severity threshold = options.fail_on == "error" ? Severity::error : Severity::warning;
  const bool fails = std::ranges::any_of(
      report.findings, [&](const Finding& finding) { return finding.severity >= threshold; });
  return fails && options.fail_on != "never" ? kFindings : kNothingFound;
}

}  // namespace accdoctor
