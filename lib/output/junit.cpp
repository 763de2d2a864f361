#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/raw_ostream.h>

#include "output/ci.h"
#include "output/text.h"
#include "support/system.h"

namespace accdoctor {
namespace {

/// The text must be printable already: XML has no way to spell a control character.
std::string escaped(const std::string& text) {
  std::string result;
  llvm::raw_string_ostream stream(result);
  llvm::printHTMLEscaped(text, stream);
  return result;
}

std::string test_case(const Finding& finding) {
  const std::string message = escaped(headline(finding));
  const std::string body = message + "\n" + escaped(explanation(finding));
  const std::string outcome = finding.severity == Severity::note
                                  ? fmt::format("<skipped message=\"{}\">{}</skipped>", message, body)
                                  : fmt::format(R"(<failure message="{}" type="{}">{}</failure>)", message,
                                                to_string(finding.severity), body);
  // No two cases may have one name and class.
  return fmt::format(
      "    <testcase name=\"{} ({})\" classname=\"accdoctor.{}\" file=\"{}\" line=\"{}\" time=\"0\">\n      "
      "{}\n    </testcase>\n",
      escaped(printable(file_name(finding.files.front()))), finding.fingerprint, finding.rule->id,
      escaped(printable(finding.path)), finding.line, outcome);
}

}  // namespace

std::string to_junit(const Report& report) {
  const size_t notes = std::ranges::count(report.findings, Severity::note, &Finding::severity);
  const size_t failures = report.findings.size() - notes;
  const Verdict verdict = verdict_of(report);
  const bool is_undecided = verdict == Verdict::undecided;
  const bool is_error = is_undecided && !report.allows_undecided;
  std::string cases;
  if (verdict == Verdict::sound)
    cases = "    <testcase name=\"no fault found\" classname=\"accdoctor\" time=\"0\"/>\n";
  if (is_undecided) {
    cases = fmt::format(
        "    <testcase name=\"undecided\" classname=\"accdoctor\" time=\"0\">\n      <{} message=\"{}\"/>\n  "
        "  </testcase>\n",
        is_error ? "error" : "skipped", escaped(printable(summary_of(report))));
  }
  for (const Finding& finding : report.findings) cases += test_case(finding);
  const std::string counts =
      fmt::format(R"(name="accdoctor" tests="{}" failures="{}" errors="{}" skipped="{}" time="0")",
                  std::max<size_t>(failures, 1) + notes, failures, is_error ? 1 : 0,
                  notes + (is_undecided && !is_error ? 1 : 0));
  return fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {0}>\n  <testsuite {0}>\n    <properties>\n   "
      "   "
      "<property name=\"verdict\" value=\"{2}\"/>\n      <property name=\"witness\" value=\"{3}\"/>\n    "
      "</properties>\n{1}  "
      "</testsuite>\n</testsuites>\n",
      counts, cases, to_string(verdict), to_string(report.witness));
}

}  // namespace accdoctor
