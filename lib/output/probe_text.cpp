#include "output/text_writer.h"

namespace accdoctor {
namespace {

constexpr size_t kLastLinesShown = 10;
constexpr std::array kStatusColours{kGreen, kRed, kCyan};

void write_devices(const ProbeReport& report, TextWriter& writer) {
  for (const Device& device : report.devices)
    writer.line(fmt::format("GPU {}: {}, {}, {:.0f} GiB", device.index, device.name, to_string(device.arch),
                            static_cast<double>(device.memory) / (1 << 30)));
  if (report.devices.empty()) return;
  writer.line("Driver: " + driver_of(report.devices.front()));
  writer.blank();
}

std::string name_of(const Node& node) {
  if (!node.rank) return node.host;
  return fmt::format("{}{}rank {}", node.host, node.host.empty() ? "" : " ", *node.rank);
}

/// The checks of each subject under its name, in the order first met.
void write_checks(const ProbeReport& report, TextStyle style, TextWriter& writer) {
  Words headings;
  std::map<std::string, std::vector<const Check*>> groups;
  for (const Check& check : report.checks) {
    // The table has said what became of each node.
    if (check.node && !style.verbose) continue;
    const std::string heading =
        check.node ? name_of(report.nodes[*check.node]) + (check.subject.empty() ? "" : ", " + check.subject)
                   : check.subject;
    add_unique(headings, heading);
    groups[heading].push_back(&check);
  }
  for (const std::string& heading : headings) {
    if (!heading.empty()) writer.heading(heading + ":", kBold);
    for (const Check* check : groups[heading]) {
      writer.labelled(fmt::format("{:<8} {:<8}", to_string(check->status), check->name),
                      kStatusColours.at(static_cast<size_t>(check->status)), check->detail, 2);
      for (const std::string& kernel : style.verbose ? check->kernels : Words{})
        writer.line(with_demangled(kernel), 22);
      for (const std::string& kernel : style.verbose ? check->missing_kernels : Words{})
        writer.line("not: " + with_demangled(kernel), 22);
    }
  }
  if (!headings.empty()) writer.blank();
}

/// By their hosts, and by their ranks too where a host has others.
std::string names_of(const std::vector<const Node*>& group, const std::vector<Node>& all) {
  std::map<std::string, size_t> outside;
  for (const Node& node : all) ++outside[node.host];
  for (const Node* node : group) --outside[node->host];
  Words names;
  Words ranks;
  for (const Node* node : group) {
    add_unique(names, outside[node->host] == 0 && !node->host.empty() ? node->host : name_of(*node));
    if (node->rank && node->host == group.front()->host) ranks.push_back(std::to_string(*node->rank));
  }
  if (names.size() > 1 && ranks.size() == group.size())
    return fmt::format("{}{}ranks {}", group.front()->host, group.front()->host.empty() ? "" : " ",
                       listing(ranks));
  return listing(names);
}

void write_nodes(const std::vector<Node>& nodes, TextWriter& writer) {
  std::map<Words, std::vector<const Node*>> alike;
  for (const Node& node : nodes)
    alike[{node.gpus, node.driver, std::string(to_string(node.verdict)), node.outcome}].push_back(&node);
  std::vector<std::vector<const Node*>> groups;
  groups.reserve(alike.size());
  for (auto& [key, group] : alike) groups.push_back(std::move(group));
  std::ranges::sort(groups, {}, [](const auto& group) {
    return std::pair(!group.front()->differences.empty(), group.front());
  });

  std::vector<Words> rows{{"", "Ranks", "Nodes", "GPUs", "Driver", "Result"}};
  for (const auto& group : groups) {
    const Node& first = *group.front();
    rows.push_back({first.differences.empty() ? "" : "odd", std::to_string(group.size()),
                    names_of(group, nodes), first.gpus.empty() ? "-" : first.gpus,
                    first.driver.empty() ? "-" : first.driver,
                    first.answered ? std::string(to_string(first.verdict)) : "no answer"});
  }
  std::vector<size_t> widths(rows.front().size());
  for (const Words& row : rows) {
    for (size_t i = 0; i + 1 < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  for (size_t row = 0; row < rows.size(); ++row) {
    std::string line;
    for (size_t i = 0; i < widths.size(); ++i)
      line += fmt::format("{}{:<{}}", i == 0 ? "" : "  ", rows[row][i], widths[i]);
    row == 0 ? writer.heading(line, kBold) : writer.line(line);
    if (row != 0 && !groups[row - 1].front()->outcome.empty())
      writer.paragraph(groups[row - 1].front()->outcome, widths[0] + widths[1] + 4);
  }
  writer.blank();
}

/// What went wrong is said last.
void write_runs(const ProbeReport& report, TextStyle style, TextWriter& writer) {
  bool has_heading = false;
  for (const Run& run : report.runs) {
    if (!std::exchange(has_heading, true)) writer.heading("Ran:", kBold);
    writer.line(fmt::format("{:<8}{}", run.succeeded() ? "ok" : "failed", shell_line(run.command)), 2);
    const Words lines = split(run.output, '\n');
    const size_t shown =
        style.verbose ? lines.size() : std::min(lines.size(), run.succeeded() ? 0 : kLastLinesShown);
    if (shown != 0 && shown < lines.size())
      writer.line(fmt::format("{} (--verbose shows them), and then:", counted(lines.size() - shown, "line")),
                  12);
    for (size_t i = lines.size() - shown; i < lines.size(); ++i) writer.line(lines[i], 12);
  }
  if (has_heading) writer.blank();
}

}  // namespace

std::string to_text(const ProbeReport& report, TextStyle style) {
  TextWriter writer(style);
  if (report.nodes.empty()) write_devices(report, writer);
  write_runs(report, style, writer);
  write_checks(report, style, writer);
  if (!report.nodes.empty()) write_nodes(report.nodes, writer);
  for (const Finding& finding : report.findings) writer.finding(finding);
  for (const std::string& text : report.disagreements) writer.labelled("disagreement:", kCyan, text, 0);
  for (const std::string& text : report.notes) writer.labelled("note:", kCyan, text, 0);
  const auto verdict = static_cast<size_t>(report.verdict());
  writer.labelled(std::array{"Pass:", "Fail:", "No GPU:", "Undecided:"}.at(verdict),
                  std::array{kGreen, kRed, kCyan, kCyan}.at(verdict), report.summary(), 0);
  return std::move(writer).finish();
}

}  // namespace accdoctor
