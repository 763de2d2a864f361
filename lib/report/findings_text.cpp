#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "names/symbol_name.h"
#include "report/text.h"

namespace accdoctor {
namespace {

constexpr size_t kSymbolsShown = 3;
constexpr size_t kWidth = 100;
constexpr const char* kGreen = "1;32";
constexpr std::array kSeverityColours{"1;36", "1;35", "1;31"};

std::string consequence(Stage stage) {
  constexpr std::array kSentences{"", "The link fails.", "It links, but fails to load.",
                                  "It links and loads, but fails when it runs."};
  return kSentences.at(static_cast<size_t>(stage));
}

std::string describe(const Place& place) {
  std::string text = place.file;
  if (!place.function.empty()) text += " in " + demangle(place.function);
  if (place.line != 0) text += fmt::format(" at {}:{}", place.source, place.line);
  return text;
}

class Writer {
 public:
  explicit Writer(TextStyle style) : style_(style) {}

  std::string write(const Report& report) && {
    for (const Finding& finding : report.findings) write_finding(finding);
    write_commands(report);
    write_summary(report);
    return std::move(out_);
  }

 private:
  void line(const std::string& text, size_t indent) {
    out_ += std::string(indent, ' ') + printable(text) + "\n";
  }

  /// Prose is wrapped. Commands and snippets never are, so that they can be pasted.
  void paragraph(const std::string& text, size_t column, size_t indent) {
    bool first = true;
    for (const std::string& word : split(printable(text), ' ')) {
      if (!first && column + 1 + word.size() > kWidth) {
        out_ += "\n" + std::string(indent, ' ');
        column = indent;
      } else if (!first) {
        out_ += ' ';
        ++column;
      }
      out_ += word;
      column += word.size();
      first = false;
    }
    out_ += '\n';
  }

  void write_finding(const Finding& finding) {
    out_ += fmt::format("{} {} {} [{}]\n", styled(finding.files.front() + ":", kBold, style_),
                        styled(std::string(to_string(finding.severity)) + ":",
                               kSeverityColours.at(static_cast<size_t>(finding.severity)), style_),
                        styled(finding.message, kBold, style_), finding.rule);
    Words sentences = finding.details;
    if (finding.fails_at != Stage::none) sentences.push_back(consequence(finding.fails_at));
    if (!sentences.empty()) {
      out_ += "  ";
      paragraph(join(sentences, " "), 2, 2);
    }
    write_symbols(finding.symbols);
    for (const Fix& fix : finding.fixes) write_fix(fix, &fix == &finding.fixes.front() ? "fix:" : " or:");
    out_ += '\n';
  }

  void write_symbols(const std::vector<FindingSymbol>& symbols) {
    const size_t shown =
        style_.verbose || symbols.size() <= kSymbolsShown + 1 ? symbols.size() : kSymbolsShown;
    for (size_t i = 0; i < shown; ++i) {
      const std::vector<Place>& places = symbols[i].referenced_by;
      std::string text = with_demangled(symbols[i].name);
      if (!places.empty()) text += ", used by " + describe(places.front());
      if (places.size() > 1 && !style_.verbose)
        text += fmt::format(" and in {}", counted(places.size() - 1, "more place"));
      line(text, 4);
      for (size_t j = 1; style_.verbose && j < places.size(); ++j) line("and by " + describe(places[j]), 6);
    }
    if (shown < symbols.size())
      line(fmt::format("and {} more (--verbose lists them)", symbols.size() - shown), 4);
  }

  void write_fix(const Fix& fix, const std::string& label) {
    const size_t indent = label.size() + 3;
    out_ += "  " + styled(label, kGreen, style_) + " ";
    paragraph(fix.description +
                  (fix.confidence == Confidence::documented && fix.edit ? " (from built-in knowledge)" : ""),
              indent, indent);
    for (const std::string& code : split(fix.snippet, '\n')) line(code, indent + 2);
  }

  void write_commands(const Report& report) {
    std::vector<Words> commands = report.link_commands;
    for (const Finding& finding : report.findings) {
      for (const Fix& fix : finding.fixes) {
        if (commands.empty()) commands = fix.commands;
      }
    }
    if (commands.empty()) return;
    out_ +=
        styled(report.link_commands.empty() ? "Once the other faults are repaired, link with:" : "Link with:",
               kGreen, style_) +
        "\n";
    for (const Words& command : commands) line(shell_join(command), 2);
    out_ += '\n';
  }

  void write_summary(const Report& report) {
    Words counts;
    for (const Severity severity : {Severity::error, Severity::warning, Severity::note}) {
      const auto count = std::ranges::count(report.findings, severity, &Finding::severity);
      if (count != 0) counts.push_back(counted(count, to_string(severity)));
    }
    if (report.findings.empty() || report.findings.front().severity == Severity::note) {
      out_ += report.complete ? "No fault found.\n" : "No fault found in what could be checked.\n";
    } else {
      out_ +=
          fmt::format("{}. More: accdoctor explain {}\n", join(counts, ", "), report.findings.front().rule);
    }
  }

  TextStyle style_;
  std::string out_;
};

}  // namespace

std::string with_demangled(const std::string& symbol) {
  const std::string readable = demangle(symbol);
  return readable == symbol ? symbol : fmt::format("{} = {}", symbol, readable);
}

std::string styled(const std::string& text, const char* attributes, TextStyle style) {
  return style.colour ? fmt::format("\x1b[{}m{}\x1b[0m", attributes, printable(text)) : printable(text);
}

std::string to_text(const Report& report, TextStyle style) { return Writer(style).write(report); }

}  // namespace accdoctor
