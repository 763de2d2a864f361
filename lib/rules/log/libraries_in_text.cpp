#include <algorithm>

#include <fmt/format.h>

#include "rules/diagnosis.h"
#include "rules/log/text_rules.h"
#include "logs/shell_line.h"
#include "support/lists.h"
#include "toolchains/runtimes.h"

namespace accdoctor {
namespace {

using enum Complaint;

constexpr const char* kRule = "library-not-found";

std::string where_it_lives(const std::string& library) {
  for (const Runtime& row : all_runtimes()) {
    if (!is_library_of(row, library)) continue;
    if (row.supplier == Supplier::nvhpc_driver) return "It is in the HPC SDK's compilers/lib.";
    if (row.id == RuntimeId::cuda_driver)
      return "It comes with the GPU driver; for a link, the toolkit has one in lib64/stubs.";
    if (row.id >= RuntimeId::cuda_device_runtime)
      return "It is in the CUDA Toolkit's lib64, or in the HPC SDK's cuda and math_libs.";
  }
  return "";
}

void say_where(Finding& finding, const Words& libraries) {
  for (const std::string& library : libraries) {
    if (const std::string place = where_it_lives(library); !place.empty()) add_unique(finding.details, place);
  }
}

/// A library that is not found may define anything, so the step's undefined symbols follow from it.
Symptoms with_their_symbols(TextDiagnosis& diagnosis, Symptoms step) {
  append(step, take(diagnosis.open, [&](const Symptom* symptom) {
           const bool is_of_needer = symptom->kind == undefined && !symptom->files.empty() &&
                                     matches("*.so *.so.*", symptom->files.front());
           const bool is_of_ldd =
               symptom->kind == undefined_at_load && step.front()->kind == not_found_by_ldd;
           return symptom->step == step.front()->step && (is_of_needer || is_of_ldd);
         }));
  return step;
}

void report_for_linker(TextDiagnosis& diagnosis, const Symptoms& step) {
  Finding& finding = diagnosis.add(kRule, step);
  Words options;
  for (const std::string& name : names_of(step)) options.push_back("-l" + name);
  finding.message = "the linker cannot find " + listing(options);
  if (const std::string output = named_output(diagnosis.command_of(*step.front())); !output.empty())
    finding.files = {output};
  say_where(finding, names_of(step));
  advise(finding, FixKind::link, "add the library's folder with -L, after you install it or load its module");
}

void report_needed(TextDiagnosis& diagnosis, const Symptoms& step) {
  const Symptoms all = with_their_symbols(diagnosis, step);
  Finding& finding = diagnosis.add(kRule, all);
  finding.message = fmt::format("needs {}, which the linker cannot find", listing(names_of(step)));
  say_where(finding, names_of(step));
  // The linker goes on, unless a symbol is missing for it.
  if (all.size() == step.size()) finding.severity = Severity::note;
  advise(finding, FixKind::link, "add -Wl,-rpath-link,FOLDER to the link, or that folder to LD_LIBRARY_PATH");
  advise(finding, FixKind::link, fmt::format("link {} again with -Wl,-rpath,FOLDER", finding.files.front()));
}

void report_for_loader(TextDiagnosis& diagnosis, const Symptoms& step) {
  const Words libraries = names_of(step);
  Finding& finding = diagnosis.add(kRule, with_their_symbols(diagnosis, step));
  finding.message = fmt::format("needs {}, which the loader cannot find", listing(libraries));
  if (!gpu_driver_symbols(libraries.front()).empty()) {
    finding.details.emplace_back(
        "It comes with the GPU driver, which login nodes and plain containers lack.");
    advise(finding, FixKind::environment,
           "run it on a node with a GPU, or start the container with its GPUs");
    return;
  }
  say_where(finding, libraries);
  advise(finding, FixKind::environment,
         "load the module that the build used, or add the library's folder to LD_LIBRARY_PATH, on the node "
         "where it runs");
  advise(finding, FixKind::link, "link the file that needs it again, with -Wl,-rpath,FOLDER");
  finding.settled_by = finding.files.front() == diagnosis.log.name
                           ? diagnosis.how_to_settle(*step.front())
                           : "accdoctor " + shell_join({finding.files.front()});
}

void report_version(TextDiagnosis& diagnosis, const Symptoms& step) {
  Finding& finding = diagnosis.add(kRule, step);
  finding.message =
      fmt::format("needs version {}, which {} lacks", listing(names_of(step)), step.front()->other);
  finding.details.emplace_back("The loader has found another release of that library than the build had.");
  advise(
      finding, FixKind::environment,
      step.front()->name.starts_with("GLIBC_")
          ? "build it on this system, or on one whose C library is no newer"
          : "load the module that the build used, or put the folder of its library first in LD_LIBRARY_PATH");
}

}  // namespace

void libraries_in_text(TextDiagnosis& diagnosis) {
  for (const Symptoms& step : diagnosis.take_steps(no_library)) {
    report_for_linker(diagnosis, step);
    // gold goes on, and lists all that the library would have defined.
    std::erase_if(diagnosis.open, [&](const Symptom* symptom) {
      return symptom->kind == undefined && symptom->step == step.front()->step;
    });
  }
  for (const Symptoms& step : diagnosis.take_steps(no_needed_library)) report_needed(diagnosis, step);
  for (const Complaint kind : {no_library_at_load, not_found_by_ldd}) {
    for (const Symptoms& step : diagnosis.take_steps(kind)) report_for_loader(diagnosis, step);
  }
  for (const Symptoms& step : diagnosis.take_steps(no_version)) report_version(diagnosis, step);
  for (const Symptoms& step : diagnosis.take_steps(other_processor)) {
    Finding& finding = diagnosis.add(kRule, step);
    finding.message = fmt::format("needs {}, but the file that the loader finds is for another processor",
                                  listing(names_of(step)));
    advise(finding, FixKind::environment, "put the folder of the 64-bit library first in LD_LIBRARY_PATH");
  }
}

}  // namespace accdoctor
