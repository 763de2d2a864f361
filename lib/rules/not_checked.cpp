#include <set>

#include <fmt/format.h>

#include "rules/diagnosis.h"
#include "rules/rules.h"
#include "support/lists.h"

namespace accdoctor {

void not_checked(Diagnosis& diagnosis) {
  const auto note = [&](const std::string& file, const std::string& message) {
    diagnosis.findings.push_back(unchecked(file, message));
  };
  std::set<std::pair<std::string, std::string>> said;
  Words absent;
  for (const Gap& gap : diagnosis.link.gaps) {
    if (!gap.message.empty() && said.emplace(gap.file, gap.message).second) note(gap.file, gap.message);
    if (gap.kind == GapKind::missing_library && !identify_driver(gap.file)) add_unique(absent, gap.file);
  }
  if (!diagnosis.lacks({GapKind::missing_library}) || (absent.empty() && diagnosis.host.empty())) return;
  note(diagnosis.link.output,
       fmt::format("{} not judged, since {} could not be read",
                   diagnosis.host.empty() ? "symbols were"
                                          : counted(diagnosis.host.size(), "symbol") +
                                                (diagnosis.host.size() == 1 ? " was" : " were"),
                   absent.empty() ? "the driver's libraries" : listing(absent)));
}

}  // namespace accdoctor
