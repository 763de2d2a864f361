#include "rules/diagnosis.h"

namespace accdoctor {
namespace {

void bad_layout(Diagnosis& diagnosis) {
  const Link& link = diagnosis.link;
  if (link.linked == nullptr || link.linked->layout == Layout::sound) return;
  // Firmware and kernels are laid out by rules of their own.
  if (link.linked->dynamic.needed.empty() && link.linked->section(".note.ABI-tag") == nullptr) return;
  diagnosis.findings.push_back(
      {.severity = Severity::warning,
       .fails_at = Stage::run,
       .message = link.linked->layout == Layout::overlapping
                      ? says("has code and data at the same addresses, so one is loaded over the other")
                            .keyed("overlap")
                      : says("must be loaded at the address 0, which Linux does not allow"),
       .files = {link.output},
       .fixes = {{.description = "correct or remove its --section-start, -Ttext or linker script"}}});
}

}  // namespace

const Rule kBadLayout{.id = "bad-layout", .from_files = bad_layout};

}  // namespace accdoctor
