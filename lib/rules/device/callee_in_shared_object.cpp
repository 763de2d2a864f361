#include "rules/diagnosis.h"

namespace accdoctor {
namespace {

void callee_in_shared_object(Diagnosis& diagnosis) {
  if (!diagnosis.sees_device_code()) return;
  const auto definer = [](const DeviceSymbolInLink& symbol) { return symbol.definer(Reach::shared_object); };
  for (const auto& [file, symbols] : take_groups(diagnosis.device, definer)) {
    Finding& finding = diagnosis.add(symbols);
    finding.message = says("uses {} on the device, but that is inside the shared object {}",
                           symbol_listing(finding), file->name());
    finding.details.emplace_back(
        "The device linker does not read shared objects, so device code can never reach into one.");
    add_files(finding, {file});
    propose(finding, FixKind::link,
            "put the code that defines it, compiled as relocatable device code, into a static library");
    propose(finding, FixKind::source, "define it in a header, as an inline device function");
  }
}

}  // namespace

const Rule kCalleeInSharedObject{.id = "callee-in-shared-object", .from_files = callee_in_shared_object};

}  // namespace accdoctor
