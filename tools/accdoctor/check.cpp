#include <algorithm>
#include <filesystem>

#include "check/baseline.h"
#include "check/log_check.h"
#include "fix/repair.h"
#include "report/json.h"
#include "subcommands.h"
#include "support/error.h"
#include "support/mapped_file.h"
#include "support/system.h"

namespace accdoctor {
namespace {

void validate(const CheckOptions& options, const OutputOptions& output) {
  if (options.link.has_command && !options.paths.empty())
    throw InputError("", "give either files or -- LINK COMMAND, not both");
  const bool has_subject = options.link.has_command || !options.paths.empty();
  if (has_subject && !options.log.empty())
    throw InputError("", "give either --log, or files or a command, not both");
  if (!has_subject && options.log.empty() && !has_piped_input())
    throw InputError("", "nothing to check: give files, a folder, --log FILE, or -- LINK COMMAND");
  if (options.update_baseline && options.baseline.empty())
    throw InputError("", "--update-baseline needs --baseline FILE");
  for (const std::string& input :
       {options.log, options.baseline, std::string(has_subject ? "" : "/dev/stdin")}) {
    if (!output.file.empty() && is_file(input) && is_same_file(input, output.file))
      throw InputError(output.file, "is an input; --output will not replace it");
  }
}

Report judge(const CheckOptions& options, Checker& checker) {
  if (options.link.has_command) return check_command(options.link.parse(), checker);
  if (!options.paths.empty()) {
    checker.progress = progress_on_terminal();
    return check_paths(options.paths, checker);
  }
  const Log log = read_log(options.log.empty() ? "-" : options.log);
  Report report = check_log(log, {}, checker);
  require_recognised(log, report);
  return report;
}

}  // namespace

bool has_piped_input() {
  std::error_code ignored;
  const std::filesystem::file_status input = std::filesystem::status("/dev/stdin", ignored);
  return is_fifo(input) || (is_regular_file(input) && std::filesystem::file_size("/dev/stdin", ignored) != 0);
}

int run_check(const CheckOptions& options, const OutputOptions& output) {
  validate(options, output);
  Checker checker(!options.no_exec);
  options.set_up(checker);
  std::optional<Baseline> baseline;
  // Even where it is to be replaced, it must be a report.
  if (!options.baseline.empty() && (!options.update_baseline || is_file(options.baseline)))
    baseline.emplace(options.baseline);

  Report report = judge(options, checker);
  require_whole_files();
  options.finish(report);
  if (options.update_baseline) {
    deliver(to_json(report), {.format = "json", .file = options.baseline}, checker.workspace.files);
    baseline.emplace(options.baseline);
  }
  if (baseline) baseline->accept_known(report);
  if (!options.quiet || output.format != "text" || has_fault(report))
    deliver(render(report, output), output, checker.workspace.files);

  const Severity threshold = options.fail_on == "error" ? Severity::error : Severity::warning;
  const bool fails = std::ranges::any_of(
      report.findings, [&](const Finding& finding) { return finding.severity >= threshold; });
  return fails && options.fail_on != "never" ? kFindings : kNothingFound;
}

}  // namespace accdoctor
