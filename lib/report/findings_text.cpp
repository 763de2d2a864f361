#include <algorithm>

#include <fmt/format.h>

#include "report/text_writer.h"

namespace accdoctor {
namespace {

void write_commands(const Report& report, TextWriter& writer) {
  for (const FoundLink& link : report.links) {
    // A target has its repair in the words of its build.
    if (link.target.empty())
      writer.commands(fmt::format("Link {} with:", link.output), link.link_commands, link.folder);
  }
  if (!report.links.empty()) return;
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

std::string verdict(const Report& report) {
  if (report.findings.empty() || report.findings.front().severity == Severity::note)
    return fmt::format("No {}fault found{}.", report.accepted == 0 ? "" : "new ",
                       report.complete ? "" : " in what could be checked");
  Words counts;
  for (const Severity severity : {Severity::error, Severity::warning, Severity::note}) {
    const auto count = std::ranges::count(report.findings, severity, &Finding::severity);
    if (count != 0) counts.push_back(counted(count, to_string(severity)));
  }
  return fmt::format("{}. More: accdoctor explain {}", join(counts, ", "), report.findings.front().rule);
}

}  // namespace

std::string summary_of(const Report& report) {
  const size_t targets = std::ranges::count_if(
      report.links, [](const FoundLink& link) { return link.judged && !link.target.empty(); });
  return (targets == 0 ? "" : counted(targets, "target") + " judged. ") +
         (report.accepted == 0
              ? ""
              : fmt::format("The baseline accepts {}. ", counted(report.accepted, "finding"))) +
         verdict(report);
}

std::string to_text(const Report& report, TextStyle style) {
  TextWriter writer(style);
  for (const Finding& finding : report.findings) writer.finding(finding);
  write_commands(report, writer);
  writer.line(summary_of(report));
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
