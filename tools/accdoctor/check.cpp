#include <algorithm>
#include <filesystem>

#include "logs/saved_log.h"
#include "output/baseline.h"
#include "output/json.h"
#include "output/snapshot_file.h"
#include "rules/rules.h"
#include "subcommands.h"
#include "support/error.h"
#include "support/lists.h"
#include "support/mapped_file.h"
#include "support/system.h"
#include "workflows/check/checker.h"
#include "workflows/repair/repair.h"

namespace accdoctor {
namespace {

void validate_python(const CheckOptions& options) {
  if (!options.python.empty() && options.paths.empty())
    throw InputError("", "--python needs a module's name, a file, a directory or a wheel");
  if (!options.python.empty() && options.no_exec)
    throw InputError("",
                     "--python asks the interpreter, which --no-exec forbids; name the interpreter's file "
                     "beside the module's instead");
}

void validate(const CheckOptions& options) {
  if (options.link.has_command && !options.paths.empty())
    throw InputError("", "give either files or -- LINK COMMAND, not both");
  const bool has_subject = options.link.has_command || !options.paths.empty();
  if (has_subject && !options.log.empty())
    throw InputError("", "give either --log, or files or a command, not both");
  for (const std::string& path : options.paths) {
    if (matches("*.log *.log.gz *.err", path) && is_file(path) && !has_binary_magic(path))
      throw InputError(path,
                       "is no binary; to read it as a log, use: " + shell_join({"accdoctor", "--log", path}));
  }
  validate_python(options);
  if (!has_subject && options.log.empty() && !has_piped_input())
    throw InputError("", "nothing to check: give files, a directory, --log FILE, or -- LINK COMMAND");
  if (options.update_baseline && options.baseline.empty())
    throw InputError("", "--update-baseline needs --baseline FILE");
}

/// Otherwise the report would be that of a program which runs on that GPU.
void note_lack_of_device_code(Report& report, const std::string& subject, const std::vector<Arch>& gpus) {
  if (gpus.empty() || report.has_device_code || verdict_of(report) != Verdict::sound ||
      contains(report.findings, &kNoCodeForGpu, &Finding::rule))
    return;
  Finding note =
      unchecked(subject, "has no device code at all, so nothing of it runs on " + to_string(gpus.front()));
  note.details = {"If it should have, compile and link it with -fopenacc, -acc or nvcc."};
  note.rule = &kNoCodeForGpu;
  report.findings.push_back(std::move(note));
}

Report judge_snapshot(const std::string& path, const CheckOptions& options, const Checker& checker) {
  if (options.paths.size() > 1)
    throw InputError(path, "a snapshot is checked alone; `accdoctor diff` compares it with another");
  const Snapshot snapshot = read_snapshot(path);
  const GpuTargets targets = with_defaults(checker.workspace.targets, snapshot.targets);
  Report report = report_for(snapshot, targets);
  note_lack_of_device_code(
      report, snapshot.paths.empty() ? snapshot.links.front().output : snapshot.paths.front(), targets.gpus);
  if (!options.quiet)
    print_aside(
        printable(fmt::format("accdoctor: {} is a snapshot of {}; `accdoctor inspect` shows its machine.",
                              path, snapshot.title())) +
        "\n");
  return report;
}

Report judge(const CheckOptions& options, Checker& checker) {
  if (const auto stored = find_if(options.paths, is_snapshot_file); stored != options.paths.end())
    return judge_snapshot(*stored, options, checker);
  if (options.link.has_command || !options.paths.empty()) return judge_subject(options, checker);
  const Log log = read_log(options.log.empty() ? "-" : options.log);
  Report report = check_log(log, {}, checker);
  require_recognised(log, report);
  return report;
}

}  // namespace

Words named_files(const CheckOptions& options) {
  Words words = options.paths;
  append(words, Words{options.log, options.baseline});
  if (options.link.has_command) append(words, files_named_by(options.link.parse()));
  return words;
}

Report judge_subject(const CheckOptions& options, Checker& checker) {
  validate_python(options);
  if (!options.python.empty()) checker.python = ask_interpreter(options.python, checker.workspace);
  // Each takes as long as to link a hundred objects.
  constexpr size_t kSourcesToPredict = 16;
  if (options.predict)
    checker.workspace.sides.queries_left = options.link.fortran_sources.value_or(kSourcesToPredict);
  checker.progress = progress_on_terminal();
  if (!options.predict && !options.no_exec)
    checker.scratch = {.limit = std::chrono::seconds(options.seconds), .progress = command_progress()};
  Report report = options.link.has_command ? check_command(options.link.parse(), checker)
                                           : check_paths(options.paths, checker);
  note_lack_of_device_code(report,
                           options.link.has_command ? options.link.parse().output() : options.paths.front(),
                           checker.workspace.targets.gpus);
  return report;
}

bool has_piped_input() {
  std::error_code ignored;
  const std::filesystem::file_status input = std::filesystem::status("/dev/stdin", ignored);
  return is_fifo(input) || (is_regular_file(input) && std::filesystem::file_size("/dev/stdin", ignored) != 0);
}

int run_check(const CheckOptions& options, const OutputOptions& output) {
  validate(options);
  Checker checker;
  options.set_up(checker);
  if (!output.file.empty()) require_report_file(output, named_files(options));
  std::optional<Baseline> baseline;
  // Even where it is to be replaced, it must be a report.
  if (!options.baseline.empty() &&
      (!options.update_baseline || is_file(options.baseline) || is_irregular(options.baseline)))
    baseline.emplace(options.baseline);

  Report report = judge(options, checker);
  require_whole_files();
  finish_report(report, checker, output.verbose);
  report.allows_undecided = options.allow_undecided || options.fail_on == "never";
  if (options.update_baseline) {
    replace_file(options.baseline, to_json(for_baseline(report)));
    baseline.emplace(options.baseline);
  }
  if (baseline) baseline->accept_known(report);
  if (!options.quiet || output.format != "text" || has_fault(report) ||
      (first_doubt(report) != nullptr && !report.allows_undecided))
    deliver(render(report, output), output);

  const Severity threshold = options.fail_on == "error" ? Severity::error : Severity::warning;
  const bool fails = std::ranges::any_of(
      report.findings, [&](const Finding& finding) { return finding.severity >= threshold; });
  if (fails && options.fail_on != "never") return kFindings;
  return first_doubt(report) != nullptr && !report.allows_undecided ? kUndecided : kNothingFound;
}

}  // namespace accdoctor
