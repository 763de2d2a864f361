#include "rules/device/host_only_api.h"

#include <fmt/format.h>

#include "rules/diagnosis.h"

namespace accdoctor {

void explain_host_only_api(const HostOnlyApi& api, Finding& finding) {
  finding.message =
      fmt::format("calls {} in device code, but it runs only on the host", symbol_listing(finding));
  finding.details.push_back(fmt::format(
      "There is no device version of {}, so no library and no acc routine bind can help.", api.title));
  finding.fixes.push_back({.kind = FixKind::source,
                           .description = std::string(api.advice),
                           .confidence = Confidence::documented,
                           .snippet = std::string(api.c_example)});
  if (!api.alternative.empty()) {
    finding.fixes.push_back({.kind = FixKind::source,
                             .description = std::string(api.alternative),
                             .confidence = Confidence::documented});
  }
}

}  // namespace accdoctor
