#include "output/text_writer.h"

namespace accdoctor {
namespace {

constexpr size_t kLinesShown = 10;

/// The arguments of `one` that `other` has less often.
Words only_in(const Command& one, const Command& other) {
  std::map<Words, int> spare;
  for (const Argument& argument : other.arguments) ++spare[argument.words];
  Words words;
  for (const Argument& argument : one.arguments) {
    if (--spare[argument.words] < 0) append(words, argument.words);
  }
  return words;
}

/// The arguments that both have, and that now stand after one that they stood before.
Words moved_back(const Command& before, const Command& after) {
  const auto is_in = [](const Command& command, const Argument& argument) {
    return std::ranges::count(command.arguments, argument.words, &Argument::words) == 1;
  };
  Words words;
  std::ptrdiff_t furthest = 0;
  for (const Argument& argument : after.arguments) {
    if (!is_in(before, argument) || !is_in(after, argument)) continue;
    const std::ptrdiff_t place =
        std::ranges::find(before.arguments, argument.words, &Argument::words) - before.arguments.begin();
    if (place < furthest) append(words, argument.words);
    furthest = std::max(furthest, place);
  }
  return words;
}

void write_changes(const Trial& trial, TextWriter& writer) {
  if (!trial.changes_link() && trial.compiles.empty()) return;
  const auto change = [&](std::string_view label, const Words& words) {
    if (!words.empty()) writer.line(fmt::format("{:<9}{}", label, shell_join(words)), 2);
  };
  writer.heading("Changes:", kBold);
  for (const Recompilation& compile : trial.compiles)
    writer.line(fmt::format("{:<9}{} with {}", "compile:", compile.object, shell_join(compile.added)), 2);
  const Command& after = trial.repaired.link;
  if (trial.repaired.device_link) writer.line("first:   a device link", 2);
  if (after.program != trial.given.program) change("driver:", after.program);
  change("added:", only_in(after, trial.given));
  change("removed:", only_in(trial.given, after));
  change("moved:", moved_back(trial.given, after));
  writer.blank();
}

/// The findings tell why a try failed that was then repaired.
void write_run(const Run& run, bool is_repaired, TextStyle style, TextWriter& writer) {
  writer.line(fmt::format("{:<8}{}", run.succeeded() ? "ok" : "failed", shell_line(run.command)), 2);
  const Words lines = split(run.output, '\n');
  const size_t shown =
      style.verbose ? lines.size() : std::min(lines.size(), run.succeeded() || is_repaired ? 0 : kLinesShown);
  for (size_t i = 0; i < shown; ++i) writer.line(lines[i], 12);
  if (shown != 0 && shown < lines.size())
    writer.line(fmt::format("and {} (--verbose shows them)", counted(lines.size() - shown, "more line")), 12);
}

std::string last_line(const Trial& trial) {
  if (trial.verdict == Verdict::undecided) return "Undecided: the link could not be verified here.";
  if (trial.verdict == Verdict::broken)
    return has_fault(trial.report) ? "Broken: " + count_findings(trial.report) : "Broken: the link fails.";
  return fmt::format("Sound: {} linked {}{}.", trial.report.linker,
                     trial.changes_link() || !trial.compiles.empty() ? "the repaired command" : "it",
                     trial.report.witness == Witness::loader ? ", and the loader finds its libraries" : "");
}

}  // namespace

std::string to_text(const Trial& trial, TextStyle style) {
  TextWriter writer(style);
  for (const Finding& finding : trial.report.findings) writer.finding(finding);
  write_changes(trial, writer);
  if (!trial.runs.empty()) writer.heading("Tried in a temporary directory:", kBold);
  for (const Run& run : trial.runs) write_run(run, trial.verified, style, writer);
  if (!trial.runs.empty()) writer.blank();
  if (trial.verified && !trial.compiles.empty()) {
    writer.heading("Compile with:", kGreen);
    for (const Recompilation& compile : trial.compiles) {
      writer.line(shell_line(compile.command), 2);
      if (!compile.archive_command.empty()) writer.line(shell_join(compile.archive_command), 2);
    }
    writer.commands(trial.changes_link() ? "Then link with:" : "Then link as before:",
                    commands_of(trial.repaired));
  } else {
    writer.commands(trial.verified ? "Link with:" : "Not tried here; link with:", trial.report.link_commands);
  }
  for (const std::string& note : trial.notes) writer.labelled("note:", kCyan, note, 0);
  writer.labelled(trial.verified ? "Verified:" : "Not verified:", trial.verified ? kGreen : kRed,
                  trial.summary, 0);
  writer.line(trial.probe ? "" : last_line(trial));
  return std::move(writer).finish() + (trial.probe ? to_text(*trial.probe, style) : "");
}

}  // namespace accdoctor
