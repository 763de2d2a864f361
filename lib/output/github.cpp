#include "output/ci.h"
#include "output/text.h"

namespace accdoctor {
namespace {

std::string as_message(const std::string& text) { return replaced(replaced(text, "%", "%25"), "\n", "%0A"); }

std::string as_property(const std::string& text) {
  return replaced(replaced(as_message(text), ":", "%3A"), ",", "%2C");
}

/// GitHub would cut it anywhere. Half a command must not look like a whole one.
std::string shortened(const std::string& text) {
  constexpr size_t kLongest = 4000;
  if (text.size() <= kLongest) return text;
  const size_t end = text.rfind('\n', kLongest) == std::string::npos ? text.rfind(' ', kLongest)
                                                                     : text.rfind('\n', kLongest);
  return text.substr(0, end == std::string::npos ? 0 : end) + "\n(the text report has the rest)";
}

}  // namespace

std::string to_github(const Report& report) {
  std::string lines;
  for (const Finding& finding : report.findings) {
    lines += fmt::format("::{} file={},line={},title={}::{}\n",
                         std::array{"notice", "warning", "error"}.at(static_cast<size_t>(finding.severity)),
                         as_property(printable(finding.path)), finding.line,
                         as_property(fmt::format("accdoctor: {}", finding.rule->id)),
                         as_message(shortened(headline(finding) + "\n" + explanation(finding))));
  }
  if (verdict_of(report) == Verdict::undecided)
    lines +=
        "::warning title=accdoctor%3A undecided::" + as_message(shortened(printable(summary_of(report)))) +
        "\n";
  return lines + printable(summary_of(report)) + "\n";
}

std::string to_github(const InputError& error) {
  return "::error title=accdoctor::" + as_message(shortened(printable(error.what()))) + "\n";
}

}  // namespace accdoctor
