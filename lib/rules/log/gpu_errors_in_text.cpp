#include <algorithm>

#include <fmt/format.h>

#include "rules/diagnosis.h"
#include "rules/log/text_rules.h"
#include "rules/run_rules.h"
#include "support/lists.h"

namespace accdoctor {
namespace {

/// NVHPC's runtime asks for a rebuild whenever it finds no image, even if the file was compiled for this GPU.
void explain_rebuild_request(const Symptom& symptom, Finding& finding) {
  const std::string& gpu = symptom.function;
  finding.message = fmt::format("has no device code that the runtime can use on its {} GPU", gpu);
  finding.settled_by = fmt::format("accdoctor --gpu {} PROGRAM", shell_join({gpu}));
  if (!symptom.other.empty())
    finding.details.push_back(fmt::format("It was compiled with {}.", symptom.other));
  if (!contains(split(replaced(replaced(symptom.other, "=", " "), ",", " "), ' '), gpu)) {
    finding.fixes.clear();
    advise(finding, FixKind::compile, fmt::format("compile and link it with -gpu={}", gpu));
    return;
  }
  finding.rule = "missing-device-link";
  finding.details.emplace_back(
      "That covers this GPU, so compiling again will not help: the image was not linked or not registered.");
  finding.fixes.clear();
  advise(finding, FixKind::link,
         "link the program, and each shared object, with NVHPC's driver and the -acc, -cuda and -gpu that it "
         "was compiled with");
}

void add_likely_causes(const GpuError& error, Finding& finding) {
  if (error.cause() == ErrorCause::no_code || error.cause() == ErrorCause::ptx_too_new)
    finding.settled_by = "accdoctor --gpu native PROGRAM";
  if (error.cause() == ErrorCause::no_offload_image || error.cause() == ErrorCause::mixed_runtimes)
    finding.settled_by = "accdoctor PROGRAM";
  if (error.code == 700) {
    finding.likely_causes = {
        {"gpu-error", "an index is out of range, or data is not on the device"},
        {"missing-cuda-init",
         "another driver than NVHPC's linked the OpenACC code, without acc_init_link_cuda.o, so that "
         "host_data yields host pointers"},
        {"host-fallback", "the OpenACC code runs on the host, and hands host pointers to CUDA"}};
    finding.settled_by = "accdoctor PROGRAM-OR-LIBRARY";
  } else if (error.function.starts_with("cuModuleGetGlobal") && error.code == 500) {
    finding.rule = "gpu-error";
    finding.fixes.clear();
    finding.likely_causes = {
        {"callee-in-shared-object",
         "a device variable is defined in another shared object than its user; link that library statically"},
        {"rdc-in-shared-object", "the shared object that defines it had no device link"}};
    finding.settled_by = "accdoctor PROGRAM";
  }
}

}  // namespace

void gpu_errors_in_text(TextDiagnosis& diagnosis) {
  const Symptoms errors =
      take(diagnosis.open, [](const Symptom* symptom) { return symptom->kind == Complaint::gpu_error; });
  for (const Symptom* symptom : errors) {
    const Origin origin{.log = diagnosis.log.name, .log_line = symptom->line, .from_text = true};
    const std::string& gpu = symptom->function;
    Finding& finding = diagnosis.findings.emplace_back(explain_gpu_error(
        symptom->subject.empty() ? diagnosis.log.name : symptom->subject, symptom->error, gpu));
    finding.origin = origin;
    if (!gpu.empty()) {
      explain_rebuild_request(*symptom, finding);
    } else {
      add_likely_causes(symptom->error, finding);
    }
  }
}

}  // namespace accdoctor
