#include <fmt/format.h>

#include "rules/diagnosis.h"
#include "rules/rules.h"

namespace accdoctor {

void not_pic(Diagnosis& diagnosis) {
  const Link& link = diagnosis.link;
  if (link.non_pic.empty()) return;
  const bool shared = link.output_kind == OutputKind::shared;
  const NonPic& first = link.non_pic.front();
  Finding finding{.message = fmt::format("is not position-independent, so it cannot go into a {}",
                                         shared ? "shared object" : "position-independent program"),
                  .details = {fmt::format("It has the relocation {} against {}.", first.relocation,
                                          demangle(first.symbol))}};
  Words by_nvcc;
  Words by_others;
  for (const NonPic& object : link.non_pic) {
    finding.files.push_back(object.file->name());
    const bool nvcc = identify_producer(*object.file).family == Family::nvcc;
    (nvcc ? by_nvcc : by_others).push_back(object.file->name());
  }
  if (finding.files.size() > 1) {
    finding.details.push_back(
        fmt::format("The same holds for {}.", listing({finding.files.begin() + 1, finding.files.end()})));
  }
  if (!shared && !link.plan.nvhpc) {
    const Words flag = spell_for_host_compiler(diagnosis.syntax(), "-no-pie");
    LinkEdit edit{.flags = flag};
    const Argument* pie = link.command ? find_option(link.command->arguments, "-pie") : nullptr;
    if (pie != nullptr && pie->index) edit.removed = {*pie->index};
    finding.fixes.push_back(
        {.description = fmt::format("add {} to the link", shell_join(flag)), .edit = edit});
  }
  Words steps;
  if (!by_nvcc.empty()) steps.push_back(listing(by_nvcc) + " again with nvcc -Xcompiler -fPIC");
  if (!by_others.empty()) steps.push_back(listing(by_others) + " again with -fPIC");
  finding.fixes.push_back({.kind = FixKind::compile, .description = "compile " + join(steps, ", and ")});
  diagnosis.findings.push_back(std::move(finding));
}

}  // namespace accdoctor
