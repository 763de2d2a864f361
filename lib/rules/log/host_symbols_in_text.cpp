#include <algorithm>
#include <array>
#include <span>

#include <fmt/format.h>

#include "abi/symbol_name.h"
#include "rules/diagnosis.h"
#include "rules/log/text_rules.h"
#include "support/lists.h"
#include "toolchains/cuda/device_names.h"

namespace accdoctor {
namespace {

using enum Complaint;

constexpr std::array kHostSymbolFaults{
    PlainFault{
        library_not_named, "missing-library",
        "uses {symbols} from {other_files}, which is not on the link's line",
        "Another library on the line depends on it, but a program must name each library that it calls.",
        FixKind::link, "add {other_files} to the link, after the objects"},
    PlainFault{duplicate, "duplicate-symbol", "defines {symbols}, and so does {other_files}", "",
               FixKind::source,
               "keep one definition: link each source once, and make what a header defines extern, static or "
               "inline"},
    PlainFault{hidden_from_library, "hidden-symbol", "keeps {symbols} hidden, but a shared library needs it",
               "", FixKind::link,
               "link that shared library itself with the code that defines it, or give the symbol default "
               "visibility"},
    PlainFault{thread_local_mismatch, "thread-local-mismatch",
               "differs from {other_files} in whether {symbols} is thread-local", "", FixKind::compile,
               "declare it alike in both; with threadprivate, compile both with OpenMP or both without"},
    PlainFault{lto_mismatch, "lto-mismatch", "holds link-time code that this link cannot read", "",
               FixKind::link,
               "link with the compiler that built it and -flto, and make archives with gcc-ar"},
    PlainFault{
        no_module_entry, "undefined-symbol", "has no {symbols}, which Python calls to import the module",
        "The name in the module's source must be that of its file, with C linkage and default visibility.",
        FixKind::source, "give the module and its file one name"},
};

bool is_template(const Symptom* symptom) { return matches("*>(*", demangle(symptom->name)); }

constexpr const char* kKernelTemplate =
    "since CUDA 13 the stub of a __global__ template is local to the file that instantiates it";
constexpr const char* kKernelTemplateFix =
    "define the kernel in its header, or compile both files with -rdc=true or "
    "-static-global-template-stub=false";

void report_hidden(TextDiagnosis& diagnosis, Symptoms step) {
  // GNU ld says it twice: demangled, with the file, and then as it stands.
  Symptoms twins = take(diagnosis.open, [&](const Symptom* symptom) {
    return symptom->kind == undefined && symptom->step == step.front()->step &&
           std::ranges::any_of(
               step, [&](const Symptom* one) { return demangle(one->name) == demangle(symptom->name); });
  });
  if (twins.size() >= step.size()) step = std::move(twins);
  Finding& finding = diagnosis.add("hidden-symbol", step);
  finding.message = fmt::format("uses {} as a hidden symbol, which no object of this link defines",
                                symbol_listing(finding));
  if (std::ranges::any_of(step, is_template) && std::ranges::any_of(step, &Symptom::is_from_nvcc)) {
    finding.details.push_back(fmt::format("It is a kernel's, and {}.", kKernelTemplate));
    advise(finding, FixKind::source, kKernelTemplateFix);
    return;
  }
  finding.details.emplace_back("A shared library cannot supply a hidden symbol, and CUDA 13 hides kernels.");
  advise(finding, FixKind::link, "link the object that defines it, or declare it with default visibility");
  finding.settled_by = diagnosis.how_to_settle(*step.front());
}

void report_not_pic(TextDiagnosis& diagnosis, const Symptoms& step) {
  Finding& finding = diagnosis.add("not-pic", step);
  finding.message = "is not position-independent, as a shared object or a PIE needs";
  advise(
      finding, FixKind::compile,
      fmt::format("compile {} again with {}", listing(finding.files),
                  std::ranges::any_of(step, &Symptom::is_from_nvcc) ? "nvcc -Xcompiler -fPIC"
                                                                    : "-fPIC (with nvcc, -Xcompiler -fPIC)"));
  advise(finding, FixKind::compile, "in CMake, set POSITION_INDEPENDENT_CODE on its target");
}

/// In a link that fails it only follows from an undefined symbol.
void report_text_relocation(TextDiagnosis& diagnosis, const Symptoms& step) {
  const auto is_beside = [&](const Symptom& other) {
    return other.step == step.front()->step && other.kind != text_relocation;
  };
  if (std::ranges::any_of(diagnosis.log.symptoms, is_beside)) return;
  const bool is_gccs = step.front()->name.starts_with("__offload_");
  Finding& finding = diagnosis.add("not-pic", step);
  finding.severity = Severity::note;
  finding.fails_at = Stage::none;
  finding.message = is_gccs ? "is GCC's own offload table, whose text relocation the linker only warns of"
                            : "has a text relocation, which the linker only warns of";
  advise(finding, is_gccs ? FixKind::link : FixKind::compile,
         is_gccs ? "to be rid of the warning in a program, link it with -no-pie"
                 : "compile it again with -fPIC");
}

std::vector<LikelyCause> causes_by_name(const Symptom& symptom) {
  const std::string name = demangle(symptom.name);
  if (is_maths_function(name))
    return {{"missing-library", "the maths library is not linked: add -lm, after the objects"}};
  if (matches("MPI_* mpi_*_ ompi_*", name))
    return {{"missing-library", "MPI is not linked: link with mpicc, mpicxx or mpif90"}};
  if (matches("main MAIN_ MAIN__", name)) {
    return {{"undefined-symbol",
             "no input has a main program; a library needs -shared, and a C main under nvfortran -Mnomain"},
            {"missing-runtime", "the main program is nvfortran's, and another driver links it"}};
  }
  if (matches("vtable?for* typeinfo?for*", name))
    return {{"undefined-symbol",
             "the class's first virtual function that is not inline is not defined or not linked, or its "
             "file has -fno-rtti"}};
  if (is_template(&symptom)) {
    std::vector<LikelyCause> causes{
        {"undefined-symbol", "the template is not defined in its header, and no file instantiates it"}};
    if (symptom.is_from_nvcc)
      causes.insert(causes.begin(),
                    {"hidden-symbol", fmt::format("{}: {}", kKernelTemplate, kKernelTemplateFix)});
    return causes;
  }
  if (matches("*__cxx11* *abi:cxx11* *std::string* *std::basic_string*", name))
    return {{"cxx-name-mismatch",
             "it and the library differ in _GLIBCXX_USE_CXX11_ABI, which gives std::string two names"}};
  if (name.find('(') != std::string::npos)
    return {{"cxx-name-mismatch",
             "the definition is C's or Fortran's and this declaration lacks extern \"C\", or its parameters "
             "differ"}};
  if (parse_symbol_name(symptom.name).in_module())
    return {{"fortran-name-mismatch",
             "the module was built by another compiler, or has changed since this file was compiled"}};
  if (!name.ends_with('_')) {
    return {{"cxx-name-mismatch", "the definition is C++'s or CUDA's, and lacks extern \"C\""},
            {"fortran-name-mismatch", "the definition is Fortran's, and lacks bind(C)"}};
  }
  std::vector<LikelyCause> causes{
      {"fortran-name-mismatch",
       "only one side has bind(C), or the two compilers spell the name differently"}};
  if (matches("[a-z]*_?*_", name))
    causes.push_back({"bind-c-kernel-name",
                      "PGI 18.1 to 18.4 compiled a bind(C) procedure with OpenACC kernels in this very file; "
                      "use 18.5 or later, or compile it with nordc"});
  return causes;
}

void report_undefined(TextDiagnosis& diagnosis, const Symptoms& step) {
  constexpr size_t kMostAsked = 20;
  const Symptom& first = *step.front();
  Finding& finding = diagnosis.add("undefined-symbol", step);
  finding.message = fmt::format("uses {}, which the {} does not find", symbol_listing(finding),
                                first.kind == undefined ? "linker" : "loader");
  std::vector<LikelyCause> general{
      {"missing-library", "the object or library that defines it is not linked"}};
  if (first.kind == undefined_at_load) {
    general.push_back(
        {"library-not-found", "the loader has taken another release of that library than the build had"});
  } else {
    general.insert(matches("*.a(*)", finding.files.front()) ? general.begin() : general.end(),
                   {"link-order", "that library is on the line, but before the file that uses it"});
  }
  // A plain name says nothing of its cause, and the common ones then come first.
  if (!matches("*[(<]* _Z* *_ *_MOD_* main vtable?for* typeinfo?for* MPI_* ompi_*", first.name) &&
      !is_maths_function(first.name))
    finding.likely_causes = general;
  for (const Symptom* symptom : std::span(step).first(std::min(step.size(), kMostAsked))) {
    for (const LikelyCause& cause : causes_by_name(*symptom)) add_unique(finding.likely_causes, cause);
  }
  for (const LikelyCause& cause : general) add_unique(finding.likely_causes, cause);
  finding.settled_by = diagnosis.how_to_settle(first);
}

void report_not_exported(TextDiagnosis& diagnosis, const Symptoms& step) {
  Finding& finding = diagnosis.add("undefined-symbol", step);
  finding.message =
      fmt::format("loads, but does not export {}, which Python asks it for", symbol_listing(finding));
  finding.likely_causes = {
      {"cxx-name-mismatch", "the definition is C++'s or CUDA's, and lacks extern \"C\""},
      {"fortran-name-mismatch", "the definition is Fortran's, and lacks bind(C)"},
      {"hidden-symbol",
       "the definition is static, hidden, or in an archive's member that the link did not need"}};
  finding.settled_by = shell_join({"accdoctor", "inspect", "--symbols", finding.files.front()});
}

}  // namespace

void host_symbols_in_text(TextDiagnosis& diagnosis) {
  for (const Symptoms& step : diagnosis.take_steps(hidden)) report_hidden(diagnosis, step);
  for (const Symptoms& step : diagnosis.take_steps(not_exported)) report_not_exported(diagnosis, step);
  for (const Symptoms& step : diagnosis.take_steps(not_pic)) report_not_pic(diagnosis, step);
  for (const Symptoms& step : diagnosis.take_steps(text_relocation)) report_text_relocation(diagnosis, step);
  for (const Complaint kind : {undefined, undefined_at_load}) {
    for (const Symptoms& step : diagnosis.take_steps(kind)) report_undefined(diagnosis, step);
  }
  for (const PlainFault& fault : kHostSymbolFaults) add_plain_findings(diagnosis, fault);
}

}  // namespace accdoctor
