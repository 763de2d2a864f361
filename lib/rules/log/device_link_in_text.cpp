#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "rules/diagnosis.h"
#include "rules/device/host_only_api.h"
#include "rules/log/text_rules.h"
#include "support/lists.h"
#include "toolchains/cuda/device_names.h"
#include "toolchains/nvhpc/flags.h"

namespace accdoctor {
namespace {

using enum Complaint;

constexpr std::array kDeviceLinkFaults{
    PlainFault{device_duplicate, "duplicate-device-symbol",
               "defines {symbols} on the device, and so does {other_files}",
               "nvlink takes the device code of every member of an archive, whether or not it is needed.",
               FixKind::link,
               "build the common source into one library only, or make the definition inline or static"},
    PlainFault{device_mismatch, "device-declaration-mismatch",
               "has another prototype or size for {symbols} than an object that it is linked with",
               "nvlink can name the wrong file for the first of the two.", FixKind::source,
               "declare it in one header, and compile every file that uses it again"},
    PlainFault{
        newer_than_toolkit, "toolkit-mismatch",
        "was compiled with a newer CUDA than that of the nvlink which links it", "", FixKind::environment,
        "use one toolkit for every step: link with the newer one, or compile this again with the older"},
    PlainFault{library_skipped, "library-not-found",
               "has no device code for this link, so nvlink passes over it for {names}",
               "That matters only if device code is needed from it.", FixKind::compile,
               "in that case, build it for the link's architecture", Severity::note},
};

bool is_of_device_link(const std::string& symbol) {
  return symbol.starts_with(kRegistrationPrefix) || matches(kNvhpcDeviceLinkSymbols, symbol) ||
         (symbol.starts_with(kFatbinWrapperPrefix) && runtime_of(symbol, false) == nullptr);
}

bool is_device_call(const Symptom& symptom) {
  return contains(std::array{device_undefined, gcc_device_undefined, extern_without_rdc, no_routine},
                  symptom.kind);
}

void report_unlinked(TextDiagnosis& diagnosis, const Symptoms& step) {
  const Symptom& first = *step.front();
  const auto has = [&](std::string_view patterns) {
    return std::ranges::any_of(step,
                               [&](const Symptom* symptom) { return matches(patterns, symptom->name); });
  };
  const bool is_shared = (!first.files.empty() && matches("*.so *.so.*", first.files.front())) ||
                         contains(diagnosis.command_of(first), "-shared");
  Finding& finding = diagnosis.add(is_shared ? "rdc-in-shared-object" : "missing-device-link", step);
  if (has("__fatbinwrap*")) {
    finding.message = "has a device link that is out of date";
    finding.details.emplace_back(
        "An object was compiled again after that device link, or was left out of this link.");
    advise(finding, FixKind::link,
           "run nvcc -dlink again, and have the build make its output depend on every object that it covers");
    return;
  }
  finding.message = "has relocatable device code that no device link covers";
  if (is_shared)
    finding.details.emplace_back(
        "A shared object needs a device link of its own: the program's does not look inside it.");
  if (has(kNvhpcDeviceLinkSymbols)) {
    advise(finding, FixKind::link,
           "link it with NVHPC's driver, and the -acc, -cuda and -gpu that it was compiled with");
    return;
  }
  advise(finding, FixKind::link,
         "link it with nvcc; or run nvcc -dlink, with the objects' -arch, and link its output too");
  advise(finding, FixKind::link, "in CMake, set CUDA_RESOLVE_DEVICE_SYMBOLS on the target that is linked");
}

void report_linked_twice(TextDiagnosis& diagnosis, const Symptoms& step) {
  Finding& finding = diagnosis.add("duplicate-device-link", step);
  finding.message =
      "is a device link of the same objects as " + (finding.files.size() > 1 ? finding.files[1] : "another");
  advise(finding, FixKind::link, "run one nvcc -dlink on all the objects, and link only its output");
  advise(finding, FixKind::link, "in CMake, turn CUDA_RESOLVE_DEVICE_SYMBOLS off on the static library");
}

void report_skipped(TextDiagnosis& diagnosis, Symptoms step) {
  const std::string targets = listing(names_of(step));
  const Symptoms symbols = take(diagnosis.open, [&](const Symptom* symptom) {
    return symptom->kind == device_undefined && symptom->step == step.front()->step;
  });
  append(step, symbols);
  Finding& finding = diagnosis.add("arch-mismatch", step);
  finding.message = fmt::format("has no code for {}, which the device link is for", targets);
  finding.details.emplace_back("nvlink only warns, and leaves its device code out.");
  if (symbols.empty()) {
    finding.severity = Severity::warning;
    finding.fails_at = Stage::none;
    finding.details.emplace_back(
        "The GPU driver can still link it at load time, on a GPU that it was built for.");
  }
  advise(finding, FixKind::link, "link with the -arch or -gpu that the objects were compiled with");
  advise(finding, FixKind::compile, fmt::format("compile them for {}", targets));
}

void report_device_undefined(TextDiagnosis& diagnosis, Symptoms step) {
  const auto take_named = [&](std::string_view patterns) {
    return take(step, [&](const Symptom* symptom) { return matches(patterns, symptom->name); });
  };
  if (const Symptoms calls = take_named("__cudaCDP*"); !calls.empty()) {
    Finding& finding = diagnosis.add("missing-runtime", calls);
    finding.message = "needs the CUDA device runtime, libcudadevrt, which the device link leaves out";
    advise(finding, FixKind::link, "add -lcudadevrt to the device link");
  }
  if (const Symptoms data = take_named("_[a-z]*_1[67]"); !data.empty()) {
    Finding& finding = diagnosis.add("no-device-version", data);
    finding.message = "uses a Fortran module's data in device code, which has no device version";
    advise(finding, FixKind::source,
           "name the variables in !$acc declare create in that module, compile it with -acc, and link its "
           "object or a static library of it");
  }
  if (step.empty()) return;
  Finding& finding = diagnosis.add("undefined-device-symbol", step);
  finding.message =
      fmt::format("uses {} in device code, which the device link does not find", symbol_listing(finding));
  finding.likely_causes = {
      {"no-device-version", "it has only a host version: its definition lacks acc routine or __device__"},
      {"callee-not-rdc",
       "its file was compiled without relocatable device code: nvcc -c in place of -dc, or nordc"},
      {"callee-in-shared-object", "it is in a shared library, which the device link cannot see"},
      {"mangled-device-symbol",
       "it is there under another name, such as C++'s; accdoctor suggest-bind gives the acc routine bind"}};
  if (std::ranges::find(diagnosis.log.symptoms, module_variable, &Symptom::kind) !=
      diagnosis.log.symptoms.end())
    finding.likely_causes.insert(
        finding.likely_causes.begin(),
        {"no-device-version",
         "it uses a module's variable that lacks !$acc declare create, as the compiler has warned"});
  finding.settled_by = diagnosis.how_to_settle(*step.front());
}

void report_for_gcc(TextDiagnosis& diagnosis, Symptoms step) {
  const auto library_of = [](const Symptom* symptom) -> const char* {
    if (symptom->name.starts_with("_gfortran_")) return "-lgfortran";
    if (symptom->name.starts_with("__atomic_")) return "-latomic";
    return is_maths_function(symptom->name) ? "-lm" : nullptr;
  };
  for (const auto& [library, symptoms] : take_groups(step, library_of)) {
    Finding& finding = diagnosis.add("missing-library", symptoms);
    finding.message = fmt::format("has device code that needs {} in GCC's device link", library);
    finding.details.push_back(
        fmt::format("The device link has libraries of its own: a plain {} serves only the host.", library));
    advise(finding, FixKind::link, fmt::format("add -foffload-options={} to the link", library));
  }
  if (step.empty()) return;
  Finding& finding = diagnosis.add("undefined-device-symbol", step);
  finding.message =
      fmt::format("uses {} in device code, which GCC's device link does not find", symbol_listing(finding));
  finding.likely_causes = {
      {"no-device-version",
       "its definition lacks acc routine, was compiled without -fopenacc, or is in a shared library"},
      {"missing-library", "it is in a library that only -foffload-options=-lNAME gives to the device link"}};
  finding.settled_by = "accdoctor -- LINK COMMAND";
}

}  // namespace

void device_link_in_text(TextDiagnosis& diagnosis) {
  const auto step_if = [](Complaint kind, const auto& wanted) {
    return [=](const Symptom* symptom) {
      return symptom->kind == kind && wanted(symptom->name) ? std::optional(symptom->step) : std::nullopt;
    };
  };
  for (const Complaint kind : {undefined, undefined_at_load}) {
    for (const auto& group : take_groups(diagnosis.open, step_if(kind, is_of_device_link)))
      report_unlinked(diagnosis, group.symptoms);
  }
  for (const auto& group : take_groups(diagnosis.open, step_if(duplicate, is_of_device_link)))
    report_linked_twice(diagnosis, group.symptoms);

  const auto api_of = [](const Symptom* symptom) {
    return is_device_call(*symptom) ? host_only_api(symptom->name) : nullptr;
  };
  for (const auto& [api, symptoms] : take_groups(diagnosis.open, api_of)) {
    Finding& finding = diagnosis.add("no-device-version", symptoms);
    explain_host_only_api(*api, finding);
  }
  for (const Symptoms& step : diagnosis.take_steps(arch_skipped)) report_skipped(diagnosis, step);
  for (const Symptoms& step : diagnosis.take_steps(device_undefined))
    report_device_undefined(diagnosis, step);
  for (const Symptoms& step : diagnosis.take_steps(gcc_device_undefined)) report_for_gcc(diagnosis, step);
  for (const PlainFault& fault : kDeviceLinkFaults) add_plain_findings(diagnosis, fault);
}

}  // namespace accdoctor
