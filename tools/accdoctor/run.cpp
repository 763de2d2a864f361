#include <array>
#include <csignal>

#include <sys/wait.h>

#include "logs/shell_line.h"
#include "subcommands.h"
#include "support/error.h"
#include "support/lists.h"
#include "support/permissions.h"
#include "support/relay.h"
#include "support/system.h"
#include "workflows/check/checker.h"
#include "workflows/repair/repair.h"

namespace accdoctor {
namespace {

bool was_stopped(int status) {
  return WIFSIGNALED(status) &&
         contains(std::array{SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGKILL, SIGPIPE}, WTERMSIG(status));
}

/// For a finding whose messages name no file. A build tool or an interpreter is not itself at fault.
std::string subject_of(const Finding& finding, const Words& command) {
  const std::string& program = command.front();
  const std::string name = file_name(program);
  if (identify_driver(program) || is_launcher(program)) {
    const std::string output = named_output(command);
    return output.empty() ? "the output of " + name : output;
  }
  if (finding.fails_at == Stage::link) return "a link that " + name + " runs";
  if (matches("python python[0-9]*", name)) return "a module that " + name + " loads";
  const bool runs_others =
      is_build_tool(name) || matches("sh bash env time srun mpirun mpiexec *.sh *.py", name);
  return runs_others ? "a program that " + name + " runs" : program;
}

void explain(Log log, const DiagnosisOptions& options, OutputOptions output) {
  const Words& command = options.link.command;
  // A linker that is run bare, or a driver, may fail in words that are not known.
  if (log.symptoms.empty() && log.failures.empty()) log.failures.push_back({.kind = Complaint::step_failed});
  Checker checker;
  for (const std::string& word : command) {
    permit_program(word);
    if (!is_launcher(word)) break;
  }
  options.set_up(checker);
  Report report = check_log(log, command, checker);
  for (Finding& finding : report.findings) {
    if (finding.files.front() == log.name) finding.files.front() = subject_of(finding, command);
    finding.origin.log.clear();
    finding.origin.log_line = 0;
  }
  finish_report(report, checker, output.verbose);
  // A compiler's own error, or a test that fails, needs no word from accdoctor.
  if (!has_fault(report)) return;
  output.is_aside = true;
  require_report_file(output, command);
  if (output.file.empty() && output.format == "text") print_aside("\naccdoctor:\n");
  deliver(render(report, output), output);
}

}  // namespace

int run_launcher(const DiagnosisOptions& options, const OutputOptions& output,
                 const std::function<void()>& configure) {
  if (options.link.command.empty()) throw InputError("", "nothing to run: give -- COMMAND");
  LogReader reader("the output");
  size_t lines = 0;
  const auto take = [&](std::string_view line, size_t) { reader.read(line, ++lines); };
  std::array streams{LineSplitter(take), LineSplitter(take)};
  const int status = relay_command(
      options.link.command, [&](size_t stream, std::string_view bytes) { streams.at(stream).feed(bytes); });
  if (status == 0 || was_stopped(status)) return end_like(status);
  try {
    for (LineSplitter& stream : streams) stream.finish();
    configure();
    explain(std::move(reader).finish(), options, output);
  } catch (const std::exception& error) {
    print_aside("accdoctor: " + printable(error.what()) + "\n");
  }
  return end_like(status);
}

}  // namespace accdoctor
