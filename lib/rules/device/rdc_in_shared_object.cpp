#include "rules/rules.h"
#include "rules/device/unlinked_rdc.h"

namespace accdoctor {

void rdc_in_shared_object(Diagnosis& diagnosis) {
  std::optional<Finding> finding = take_unlinked_rdc(diagnosis, true);
  if (!finding) return;
  finding->details.emplace_back(
      "A shared object needs a device link of its own: the program's does not look inside it.");
  diagnosis.findings.push_back(std::move(*finding));
}

}  // namespace accdoctor
