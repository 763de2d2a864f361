#include "output/ci.h"
#include "output/json_parts.h"

namespace accdoctor {

std::string to_gitlab(const Report& report) {
  return finish(list_of(report.findings, [](const Finding& finding) -> OrderedJson {
    const Fix* fix = finding.fixes.empty() ? nullptr : &finding.fixes.front();
    const std::string advice =
        fix == nullptr ? ""
                       : ". Fix: " + fix->description +
                             (fix->snippet.empty() ? "" : ": " + replaced(fix->snippet, "\n", " "));
    // The format has no place for a verdict but its entries. GitLab does not show check_name.
    const bool is_doubt = finding.bearing == Bearing::doubt;
    return {{"description", std::string(is_doubt ? "undecided" : finding.rule->id) + ": " +
                                headline(finding) + printable(advice)},
            {"check_name", finding.rule->id},
            {"fingerprint", finding.fingerprint},
            {"severity",
             is_doubt ? "minor"
                      : std::array{"info", "minor", "critical"}.at(static_cast<size_t>(finding.severity))},
            {"location", {{"path", finding.path}, {"lines", {{"begin", finding.line}}}}}};
  }));
}

}  // namespace accdoctor
