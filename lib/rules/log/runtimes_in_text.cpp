#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "rules/diagnosis.h"
#include "rules/log/text_rules.h"
#include "support/lists.h"
#include "support/system.h"
#include "toolchains/nvhpc/flags.h"
#include "toolchains/runtimes.h"

namespace accdoctor {
namespace {

using enum RuntimeId;

constexpr std::string_view kCallConfiguration = "__cudaPushCallConfiguration __cudaPopCallConfiguration";

bool is_undefined(const Symptom& symptom) {
  return symptom.kind == Complaint::undefined || symptom.kind == Complaint::undefined_at_load ||
         symptom.kind == Complaint::library_not_named;
}

const Runtime* owner_of(const Symptom& symptom, bool is_nvhpc) {
  if (!is_undefined(symptom)) return nullptr;
  // Linkers demangle. An instance of a template for a class of the user's is not the library's to define.
  if (matches("operator?new* operator?delete* std::* *?for?__cxxabiv1::* *?for?std::*", symptom.name))
    return &runtime(cxx);
  const Runtime* owner = runtime_of(symptom.name, is_nvhpc);
  // The user's own cudaSolve(int) is none of CUDA's.
  return symptom.name.find('(') == std::string::npos ? owner : nullptr;
}

std::string needs(const Symptom& symptom, std::string_view what) {
  const bool is_finished = symptom.kind == Complaint::undefined_at_load ||
                           (!symptom.files.empty() && matches("*.so *.so.*", symptom.files.front()));
  return fmt::format("needs {}, {}", what,
                     is_finished ? "but was linked without it" : "which the link leaves out");
}

void report_wrong_openmp(TextDiagnosis& diagnosis) {
  const Symptoms symptoms = take(diagnosis.open, [](const Symptom* symptom) {
    return is_undefined(*symptom) && symptom->name.starts_with("__pgi_") && !symptom->files.empty() &&
           matches("gomp omp", library_stem(symptom->files.front()));
  });
  if (symptoms.empty()) return;
  Finding& finding = diagnosis.add("mixed-runtimes", symptoms);
  finding.message = "is the HPC SDK's OpenMP runtime, and was loaded in place of GCC's or LLVM's";
  finding.details.emplace_back(
      "The SDK has libraries of those names, which work only beside its OpenACC runtime.");
  advise(finding, FixKind::environment,
         fmt::format("take {} off LD_LIBRARY_PATH for programs of other compilers",
                     folder_of(finding.files.front())));
}

void report_old_cudart(TextDiagnosis& diagnosis, const std::set<size_t>& steps_without_cudart) {
  const Symptoms symptoms = take(diagnosis.open, [&](const Symptom* symptom) {
    return symptom->kind == Complaint::undefined && matches(kCallConfiguration, symptom->name) &&
           !steps_without_cudart.contains(symptom->step);
  });
  if (symptoms.empty()) return;
  Finding& finding = diagnosis.add("toolkit-mismatch", symptoms);
  finding.message = "seems to be linked with an older CUDA runtime than the nvcc that compiled it";
  finding.details.emplace_back(
      "The log shows none of CUDA's other symbols as missing, and these came with CUDA 9.2. If it is only an "
      "excerpt, the runtime may be missing altogether.");
  advise(
      finding, FixKind::environment,
      "link with the CUDA that compiled it: a newer HPC SDK, or -L with that toolkit's lib64 and -lcudart");
  finding.settled_by = diagnosis.how_to_settle(*symptoms.front());
}

void report_nvhpc(TextDiagnosis& diagnosis, const Symptoms& symptoms) {
  std::vector<RuntimeId> runtimes;
  Words titles;
  for (const Symptom* symptom : symptoms) {
    const Runtime& owner = *owner_of(*symptom, true);
    add_unique(runtimes, owner.id);
    if (owner.supplier == Supplier::nvhpc_driver) add_unique(titles, owner.title);
  }
  const Words command = diagnosis.command_of(*symptoms.front());
  const std::string flags = shell_join(NvhpcSpelling(std::nullopt).flags(runtimes, {}));
  const std::string old_flags = shell_join(NvhpcSpelling(Version{19, 10}).flags(runtimes, {}));
  Finding& finding = diagnosis.add("missing-runtime", symptoms);
  finding.message = needs(*symptoms.front(), fmt::format("the {} runtime{} of NVHPC or PGI", listing(titles),
                                                         titles.size() > 1 ? "s" : ""));
  finding.details.emplace_back(
      "Their code calls the compiler's own libraries, which only its driver links, and only with the flags "
      "that the code was compiled with.");
  const bool is_library = matches("*.so *.so.*", finding.files.front());
  if (flags.empty() && !is_library && !contains(runtimes, nvhpc_fortran) &&
      (command.empty() || file_name(command.front()) == "nvcc"))
    advise(finding, FixKind::link, "if nvcc links it, add -ccbin nvc++ (with PGI, -ccbin pgc++)");
  advise(finding, FixKind::link,
         fmt::format("link {} with {}{}", is_library ? finding.files.front() + " again" : "it",
                     contains(runtimes, nvhpc_fortran) ? "nvfortran" : "nvc, nvc++ or nvfortran",
                     flags.empty() ? "" : fmt::format(" and {} (with PGI, {})", flags, old_flags)));
  if (contains(runtimes, nvhpc_fortran))
    advise(finding, FixKind::link, "under nvc or nvc++, add -fortranlibs (with PGI, -pgf90libs)");
  if (names_of(symptoms) == Words{"__acc_compiled"})
    advise(finding, FixKind::compile, "if it has no device code, compile it with -noacc");
  advise(finding, FixKind::link,
         "keep your driver, and give it the libraries and start-up objects that this prints",
         join({contains(runtimes, nvhpc_fortran) ? "nvfortran" : "nvc", "-dryrun",
               flags + (flags.empty() ? "x.o" : " x.o")},
              " "));
}

void report_other(TextDiagnosis& diagnosis, const Runtime& owner, const Symptoms& symptoms) {
  const Words command = diagnosis.command_of(*symptoms.front());
  const std::optional<Driver> driver = command.empty() ? std::nullopt : identify_driver(command.front());
  const std::string option = owner.supplier == Supplier::gcc_flag
                                 ? std::string(owner.flag)
                                 : "-l" + split(owner.libraries, ' ').front();
  const auto named = std::ranges::find_if(command, [&](const std::string& word) {
    return owner.supplier != Supplier::gcc_flag && word.starts_with("-l") &&
           is_library_of(owner, word.substr(2));
  });
  const bool is_linked = named != command.end() || contains(command, option) ||
                         (driver && owner.id == cxx && driver->language == Language::cxx) ||
                         (driver && owner.id == cudart && driver->kind == DriverKind::nvcc) ||
                         (driver && owner.id == gfortran && matches("*gfortran*", driver->program));
  const LikelyCause other_release{
      "toolkit-mismatch",
      fmt::format("{} is linked, but is of another release than the code was compiled for", owner.title)};
  const std::string settled_by = diagnosis.how_to_settle(*symptoms.front());
  Finding& finding = diagnosis.add(
      owner.supplier == Supplier::toolkit_library ? "missing-library" : "missing-runtime", symptoms);
  if (is_linked) {
    finding.rule = "undefined-symbol";
    finding.message =
        fmt::format("uses {} of {}, although the link has that", symbol_listing(finding), owner.title);
    if (named != command.end())
      finding.likely_causes.push_back({"link-order", *named + " stands before the files that use it"});
    finding.likely_causes.push_back(other_release);
    finding.settled_by = settled_by;
    return;
  }
  finding.message = needs(*symptoms.front(), owner.title);
  if (command.empty()) {
    finding.details.emplace_back(
        "If that is on the link's line already, it stands too early, or is of another release than the code "
        "was compiled for.");
    finding.settled_by = settled_by;
  }
  const bool by_nvhpc = driver && driver->kind == DriverKind::nvhpc;
  const bool has_nvhpc_flag = owner.supplier != Supplier::gcc_flag && !owner.flag.empty();
  if (!by_nvhpc || !has_nvhpc_flag) {
    const bool is_table = owner.id == gcc_openmp && symptoms.front()->name.starts_with("__offload_");
    advise(finding, FixKind::link,
           is_table
               ? "link with -fopenacc or -fopenmp, as it was compiled; -lgomp is not enough"
               : fmt::format("add {} to its link{}{}", option,
                             option.starts_with("-l") ? ", after the objects" : "",
                             owner.id >= cuda_device_runtime ? ", with -L and the toolkit's lib64" : ""));
  }
  if (has_nvhpc_flag && (by_nvhpc || !driver))
    advise(finding, FixKind::link,
           fmt::format("under NVHPC's driver, add {} (with PGI, {})", owner.flag, owner.pgi_flag));
}

}  // namespace

void runtimes_in_text(TextDiagnosis& diagnosis) {
  report_wrong_openmp(diagnosis);
  std::set<size_t> nvhpc_steps;
  std::set<size_t> steps_without_cudart;
  for (const Symptom* symptom : diagnosis.open) {
    const Runtime* owner = is_undefined(*symptom) ? runtime_of(symptom->name, false) : nullptr;
    if (owner != nullptr && owner->supplier == Supplier::nvhpc_driver) nvhpc_steps.insert(symptom->step);
    if (owner == &runtime(cudart) && !matches(kCallConfiguration, symptom->name))
      steps_without_cudart.insert(symptom->step);
  }
  report_old_cudart(diagnosis, steps_without_cudart);
  // All of NVHPC's runtimes come from one driver, and the CUDA runtime with them.
  const auto cause = [&](const Symptom* symptom) -> std::optional<std::pair<size_t, const Runtime*>> {
    const bool is_nvhpc = nvhpc_steps.contains(symptom->step);
    const Runtime* owner = owner_of(*symptom, is_nvhpc);
    if (owner == nullptr) return std::nullopt;
    const bool from_driver = is_nvhpc && (owner->supplier == Supplier::nvhpc_driver || owner->id == cudart);
    return std::pair(symptom->step, from_driver ? nullptr : owner);
  };
  for (const auto& [step_and_owner, symptoms] : take_groups(diagnosis.open, cause)) {
    if (step_and_owner && step_and_owner->second != nullptr) {
      report_other(diagnosis, *step_and_owner->second, symptoms);
    } else {
      report_nvhpc(diagnosis, symptoms);
    }
  }
}

}  // namespace accdoctor
