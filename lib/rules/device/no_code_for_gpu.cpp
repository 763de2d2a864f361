#include "rules/device/shared.h"

namespace accdoctor {
namespace {

void no_code_for_gpu(Diagnosis& diagnosis) {
  for (auto& [shortfall, finding, remedies] : start_gpu_findings(diagnosis.link, false)) {
    const Arch gpu = shortfall->gpu.value_or(Arch{});
    if (shortfall->by_design) {
      finding.message = says("has some device code that does not run on {}", to_string(gpu));
    } else {
      finding.message = shortfall->in_part ? says("has no code for {} in {}, built for {}", to_string(gpu),
                                                  symbol_listing(finding), listing(shortfall->built_for))
                                           : says("has no device code that runs on {}: it is built for {}",
                                                  to_string(gpu), listing(shortfall->built_for));
      finding.details.emplace_back(
          "Machine code runs on its own GPU and on later ones of the same major number, and PTX on every "
          "later GPU. An `a` target runs on that GPU alone, and an `f` target within its family.");
      finding.fixes.push_back(change_toolkit_for(diagnosis.link, *shortfall, gpu)
                                  .value_or(Fix{.kind = FixKind::compile,
                                                .description = fmt::format("compile and link it with {}",
                                                                           option_for_gpu(*shortfall, gpu)),
                                                .remedies = remedies}));
    }
    diagnosis.findings.push_back(std::move(finding));
  }
}

}  // namespace

const Rule kNoCodeForGpu{.id = "no-code-for-gpu",
                         .from_files = no_code_for_gpu,
                         .answers_errors = {200, 218},
                         .refuted_by = Observation::images_load,
                         .shows_in_one_object = true};

}  // namespace accdoctor
