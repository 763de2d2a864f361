#include <fmt/format.h>

#include "rules/diagnosis.h"
#include "rules/rules.h"
#include "support/lists.h"
#include "support/system.h"

namespace accdoctor {
namespace {

bool changes_driver(const Finding& finding) {
  return std::ranges::any_of(finding.fixes,
                             [](const Fix& fix) { return fix.edit && !fix.edit->driver.empty(); });
}

Fix respell(const std::vector<Refusal>& refusals) {
  Fix fix{.edit = LinkEdit{}};
  Words steps;
  for (const Refusal& refusal : refusals) {
    const Words instead = refusal.instead.value_or(Words{});
    // The repaired command spells a response file's arguments out.
    if (refusal.argument) fix.edit->replaced[*refusal.argument] = instead;
    add_unique(steps, instead.empty()
                          ? fmt::format("take {} off the link", shell_join({refusal.word}))
                          : fmt::format("write {} for {}", shell_join(instead), shell_join({refusal.word})));
  }
  fix.description = join(steps, "; ");
  return fix;
}

}  // namespace

void refused_option(Diagnosis& diagnosis) {
  std::vector<Refusal> open = diagnosis.link.plan.refusals;
  // Those options are right, and the driver is wrong.
  if (std::ranges::any_of(diagnosis.findings, changes_driver))
    std::erase_if(open, [](const Refusal& refusal) { return refusal.is_nvhpc_option; });
  const auto cause = [](const Refusal& refusal) {
    return std::optional(std::tuple(refusal.tool, refusal.instead.has_value(), refusal.is_nvhpc_option));
  };
  for (const auto& [key, refusals] : take_groups(open, cause)) {
    const Refusal& first = refusals.front();
    Words words;
    // A value could be a secret, and the message goes into baselines.
    for (const Refusal& refusal : refusals) add_unique(words, refusal.word.substr(0, refusal.word.find('=')));
    Finding finding{.message = fmt::format("{} refuses {}", file_name(first.tool), listing(words)),
                    .files = {diagnosis.link.output}};
    if (first.is_nvhpc_option) {
      finding.details.emplace_back("Only NVHPC's compilers have such options.");
    } else if (first.instead) {
      finding.details.emplace_back(
          "nvcc takes only its own options and the file names that it knows, and must be told to pass others "
          "on.");
    }
    finding.fixes.push_back(first.instead
                                ? respell(refusals)
                                : Fix{.description =
                                          "correct the spelling, or take it off the link if it was meant for "
                                          "another tool or release"});
    if (!first.argument && !first.instead)
      finding.fixes = {{.description = "the driver adds it, so choose another linker"}};
    if (first.is_nvhpc_option)
      finding.fixes.push_back(
          {.description = "link with nvc, nvc++ or nvfortran, if that compiled the objects",
           .confidence = Confidence::documented});
    diagnosis.findings.push_back(std::move(finding));
  }
}

}  // namespace accdoctor
