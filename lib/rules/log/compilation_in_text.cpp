#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "rules/diagnosis.h"
#include "rules/log/text_rules.h"
#include "support/lists.h"
#include "toolchains/installations.h"
#include "toolchains/refusals.h"

namespace accdoctor {
namespace {

using enum Complaint;

constexpr std::array kCompilationFaults{
    PlainFault{extern_without_rdc, "external-call-without-rdc",
               "calls {symbols} in another file, but is compiled without relocatable device code",
               "There is no device link then. With PGI 18.1 to 18.4, where nordc avoids a bug with bind(C), "
               "move the callee into this file or use 18.5 or later.",
               FixKind::compile,
               "compile both files as relocatable: with nvcc -dc, with NVHPC without nordc, in CMake with "
               "CUDA_SEPARABLE_COMPILATION"},
    PlainFault{ptx_newer_than_ptxas, "toolkit-mismatch",
               "has PTX {names}, but the ptxas that runs knows only {other}",
               "Parts of two toolkits are mixed.", FixKind::environment,
               "put one toolkit's bin folder first in PATH, and build again"},
    PlainFault{template_stub, "hidden-symbol",
               "launches the kernel template {names}, which it does not define",
               "Since CUDA 13 the stub of a __global__ template is local to the file that instantiates it, "
               "so the link will fail.",
               FixKind::source,
               "define the kernel in its header, or compile both files with -rdc=true or "
               "-static-global-template-stub=false",
               Severity::warning},
    PlainFault{no_routine, "no-device-version",
               "calls {symbols} in a compute region, where no acc routine declares it", "", FixKind::source,
               "mark it with acc routine seq where it is declared and where it is defined, and compile that "
               "with -acc; or move the call out of the region"},
    PlainFault{module_variable, "no-device-version",
               "has an acc routine that uses a module's variable which is not on the device",
               "The compiler only warns, but nvlink then misses the routine.", FixKind::source,
               "name the variable in !$acc declare create in its module, or pass it as an argument",
               Severity::warning},
    PlainFault{region_ignored, "compiler-failure", "has a compute region that the compiler gave up on",
               "The reason is in an earlier message, which this log lacks.", FixKind::compile,
               "compile it with -Minfo=accel, and repair what that says of the region"},
    PlainFault{compiler_crash, "compiler-failure", "has a compute region that the device compiler fails on",
               "The log gives: {other}.", FixKind::source,
               "repair what -Minfo=accel says of the region. If that is nothing, simplify it or try another "
               "release, and report it to NVIDIA"},
};

void report_arch(TextDiagnosis& diagnosis, const Symptoms& step) {
  const Symptom& first = *step.front();
  const std::string arch = matches("[0-9]*", first.name) ? "cc" + first.name : first.name;
  const int number = parse_arch(arch).value_or(Arch{}).number;
  Finding& finding = diagnosis.add("toolkit-mismatch", step);
  finding.message = fmt::format("is built for {}, which this compiler or toolkit does not know", arch);
  // GCC 12 builds for that unless it is told otherwise.
  if (matches("*ptxas*", first.other) && number <= 35) {
    finding.details.emplace_back(
        "That is the default of GCC's offload compiler, whose code the ptxas on PATH checks.");
    advise(finding, FixKind::link,
           "with GCC, add -foffload-options=-misa=sm_75 to the link; its PTX runs on later GPUs too");
  } else if (number < oldest_arch({13, 0}).number && !arch.starts_with("cc")) {
    finding.details.emplace_back(
        "CUDA 12 has dropped the targets before sm_50, and CUDA 13 those before sm_75.");
    advise(finding, FixKind::compile,
           "build for your GPU, with -arch or CMake's CUDA_ARCHITECTURES; if it is that old, use an older "
           "toolkit");
  } else {
    advise(finding, FixKind::environment, "use a release that is as new as that GPU");
    advise(finding, FixKind::compile, "build for an older target of the same major number, or as PTX");
  }
}

void report_refused(TextDiagnosis& diagnosis, const Symptoms& step) {
  const Symptom& first = *step.front();
  Words words;
  for (const std::string& word : names_of(step)) add_unique(words, word.substr(0, word.find('=')));
  Finding& finding = diagnosis.add("refused-option", step);
  finding.fails_at = Stage::none;
  finding.message = fmt::format("{} refuses {}", first.other, listing(words));
  const std::optional<Words> instead = first.other == "nvcc" ? spell_for_nvcc(first.name) : std::nullopt;
  if (instead && !instead->empty()) {
    advise(finding, FixKind::link,
           fmt::format("write {} for {}", shell_join(*instead), shell_join({first.name})));
    if (first.name.starts_with('-'))
      advise(finding, FixKind::link,
             "give nvcc -forward-unknown-to-host-compiler, which passes on all such options");
  } else {
    advise(finding, FixKind::link,
           "correct the spelling, or take it off the command if it was meant for another tool or release");
  }
}

}  // namespace

void compilation_in_text(TextDiagnosis& diagnosis) {
  // These follow from a message before them.
  const auto has = [&](Complaint kind) {
    return std::ranges::find(diagnosis.log.symptoms, kind, &Symptom::kind) != diagnosis.log.symptoms.end();
  };
  if (has(no_routine) || has(compiler_crash)) diagnosis.take_steps(region_ignored);
  if (has(extern_without_rdc))
    std::erase_if(diagnosis.open, [](const Symptom* symptom) {
      return symptom->kind == compiler_crash && matches("Device?compiler?exited*", symptom->other);
    });
  for (const Symptoms& step : diagnosis.take_steps(refused_word)) report_refused(diagnosis, step);
  for (const Symptoms& step : diagnosis.take_steps(unsupported_arch)) report_arch(diagnosis, step);
  for (const PlainFault& fault : kCompilationFaults) add_plain_findings(diagnosis, fault);
}

}  // namespace accdoctor
