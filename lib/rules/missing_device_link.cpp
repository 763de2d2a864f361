#include <fmt/format.h>

#include "rules/rules.h"
#include "rules/unlinked_rdc.h"

namespace accdoctor {

void missing_device_link(Diagnosis& diagnosis) {
  if (std::optional<Finding> finding = take_unlinked_rdc(diagnosis, false))
    diagnosis.findings.push_back(std::move(*finding));

  for (const Reach reach : {Reach::not_offered, Reach::already_linked}) {
    const auto definer = [&](const DeviceSymbolInLink& symbol) { return symbol.definer(reach); };
    for (const auto& [file, symbols] : take_groups(diagnosis.device, definer)) {
      Finding finding = Diagnosis::about(symbols);
      finding.message = fmt::format("uses {} from {}, which this device link does not cover",
                                    symbol_listing(finding), file->name());
      finding.details.emplace_back(
          reach == Reach::not_offered
              ? "The host linker is given that file, but nvlink is not."
              : "That file has been through a device link already, and device code cannot call across two.");
      add_files(finding, {file});
      finding.fixes.push_back(one_device_link(diagnosis));
      diagnosis.findings.push_back(std::move(finding));
    }
  }
}

}  // namespace accdoctor
