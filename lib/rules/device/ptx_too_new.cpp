#include "rules/device/shared.h"

namespace accdoctor {
namespace {

void ptx_too_new(Diagnosis& diagnosis) {
  const std::string driver = to_string(diagnosis.link.targets.driver.value_or(Version{}));
  for (auto& [shortfall, finding, remedies] : start_gpu_findings(diagnosis.link, true)) {
    const std::string needed = to_string(shortfall->needs_driver.value_or(Version{}));
    const std::optional<Arch> gpu = shortfall->gpu;
    finding.message = says("has {}only PTX{}, from CUDA {}, which a driver for CUDA {} cannot compile",
                           shortfall->in_part ? "for some kernels " : "",
                           gpu ? " for " + to_string(*gpu) : "", needed, driver);
    if (!shortfall->by_design) {
      finding.details.push_back(
          fmt::format("It is built for {}. Machine code may be newer than the driver, within one major "
                      "release; PTX may not.",
                      listing(shortfall->built_for)));
      // The runtime of a later major release does not start either.
      if (shortfall->needs_driver.value_or(Version{}).major ==
          diagnosis.link.targets.driver.value_or(Version{}).major)
        finding.fixes.push_back(
            {.kind = FixKind::compile,
             .description =
                 gpu ? "add machine code: compile and link it with " + option_for_gpu(*shortfall, *gpu)
                     : "add machine code for the GPU, with -gencode arch=compute_XY,code=sm_XY",
             .remedies = remedies});
      advise(finding, FixKind::environment,
             fmt::format("build with CUDA {} or older, or run with a driver for CUDA {} or later", driver,
                         needed));
    }
    diagnosis.findings.push_back(std::move(finding));
  }
}

}  // namespace

const Rule kPtxTooNew{.id = "ptx-too-new",
                      .from_files = ptx_too_new,
                      .answers_errors = {200, 218},
                      .refuted_by = Observation::images_load,
                      .shows_in_one_object = true};

}  // namespace accdoctor
