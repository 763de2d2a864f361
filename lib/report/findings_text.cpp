#include <algorithm>

#include <fmt/format.h>

#include "report/text_writer.h"

namespace accdoctor {
namespace {

void write_commands(const Report& report, TextWriter& writer) {
  std::vector<Words> commands = report.link_commands;
  for (const Finding& finding : report.findings) {
    for (const Fix& fix : finding.fixes) {
      if (commands.empty()) commands = fix.commands;
    }
  }
  writer.commands(
      report.link_commands.empty() ? "Once the other faults are repaired, link with:" : "Link with:",
      commands);
}

std::string summary(const Report& report) {
  if (report.findings.empty() || report.findings.front().severity == Severity::note)
    return report.complete ? "No fault found." : "No fault found in what could be checked.";
  Words counts;
  for (const Severity severity : {Severity::error, Severity::warning, Severity::note}) {
    const auto count = std::ranges::count(report.findings, severity, &Finding::severity);
    if (count != 0) counts.push_back(counted(count, to_string(severity)));
  }
  return fmt::format("{}. More: accdoctor explain {}", join(counts, ", "), report.findings.front().rule);
}

}  // namespace

std::string to_text(const Report& report, TextStyle style) {
  TextWriter writer(style);
  for (const Finding& finding : report.findings) writer.finding(finding);
  write_commands(report, writer);
  writer.line(summary(report));
  return std::move(writer).finish();
}

std::string to_text(const LinkLine& line, TextStyle style) {
  TextWriter writer(style);
  for (const Finding& finding : line.report.findings) writer.finding(finding);
  if (has_fault(line.report)) {
    writer.heading("The line will not do until these faults are repaired.", kRed);
  } else if (line.confidence == Confidence::documented) {
    writer.line("The line is from built-in knowledge: its driver could not be asked.");
  }
  return std::move(writer).finish();
}

}  // namespace accdoctor
