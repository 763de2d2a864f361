#include "rules/diagnosis.h"

namespace accdoctor {
namespace {

void compiler_failure(TextDiagnosis& diagnosis) {
  // These follow from a message before them.
  if (diagnosis.has(Complaint::no_routine) || diagnosis.has(Complaint::compiler_crash))
    diagnosis.take_steps(Complaint::region_ignored);
  if (diagnosis.has(Complaint::extern_without_rdc))
    diagnosis.take_steps(Complaint::compiler_crash, [](const Symptom& symptom) {
      return matches("Device?compiler?exited*", symptom.other);
    });
  diagnosis.explain({Complaint::region_ignored, "has a compute region that the compiler gave up on",
                     "The reason is in an earlier message, which this log lacks.", FixKind::compile,
                     "compile it with -Minfo=accel, and repair what that says of the region"});
  diagnosis.explain({Complaint::compiler_crash, "has a compute region that the device compiler fails on",
                     "The log gives: {other}.", FixKind::source,
                     "repair what -Minfo=accel says of the region. If that is nothing, simplify it or try "
                     "another release, and report it to NVIDIA"});
}

}  // namespace

const Rule kCompilerFailure{.id = "compiler-failure", .from_text = compiler_failure};

}  // namespace accdoctor
