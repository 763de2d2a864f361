#include "rules/device/shared.h"
#include "support/source_names.h"
#include "toolchains/cuda/nvlink.h"
#include "toolchains/nvhpc/nvhpc.h"

namespace accdoctor {
namespace {

constexpr std::string_view kUncovered = "has relocatable device code that no device link covers";
constexpr const char* kNeedsItsOwn =
    "A shared object needs a device link of its own: the program's does not look inside it.";

void explain_stale(const HostSymbols& stale, const Files& uncovered, Finding& finding) {
  const Files old_links = users_of(stale);
  if (old_links.front()->is_linked()) {
    finding.details.emplace_back(
        "Its device link is out of date, or covers objects that were left out of it.");
    return;
  }
  finding.details.push_back(
      uncovered.empty()
          ? fmt::format("{} covers device code that is not in this link.", listing(names_of(old_links)))
          : fmt::format("{} is out of date: {} was compiled again after that device link.",
                        listing(names_of(old_links)), listing(names_of(uncovered))));
  if (uncovered.empty()) finding.message = says("is a device link of other objects than those linked");
}

void report_unlinked(TextDiagnosis& diagnosis, const Symptoms& step, bool is_shared) {
  const auto has = [&](std::string_view patterns) {
    return any_of(step, [&](const Symptom* symptom) { return matches(patterns, symptom->name); });
  };
  Finding& finding = diagnosis.add(step);
  if (has("__fatbinwrap*")) {
    finding.message = says("has a device link that is out of date");
    finding.details.emplace_back(
        "An object was compiled again after that device link, or was left out of this link.");
    advise(finding, FixKind::link,
           "run nvcc -dlink again, and have the build make its output depend on every object that it covers");
    return;
  }
  finding.message = says(kUncovered);
  if (is_shared) finding.details.emplace_back(kNeedsItsOwn);
  if (has(kNvhpcDeviceLinkSymbols)) {
    advise(finding, FixKind::link,
           "link it with NVHPC's driver, and the -acc, -cuda and -gpu that it was compiled with");
    return;
  }
  advise(finding, FixKind::link,
         "link it with nvcc; or run nvcc -dlink, with the objects' -arch, and link its output too");
  advise(finding, FixKind::link, "in CMake, set CUDA_RESOLVE_DEVICE_SYMBOLS on the target that is linked");
}

}  // namespace

bool is_in_shared_object(const Link& link, const Binary& file) {
  return file.is_linked() ? file.kind == FileKind::shared : link.output_kind == OutputKind::shared;
}

std::optional<Finding> take_unlinked_rdc(Diagnosis& diagnosis, bool in_shared_object) {
  const Link& link = diagnosis.link;
  const auto is_here = [&](const Binary* file) {
    return is_in_shared_object(link, *file) == in_shared_object;
  };
  const auto take_symbols = [&](const std::string& patterns) {
    return take(diagnosis.host, [&](const Unresolved* symbol) {
      // Only an archive that is not found could bring a device link; a shared library's is its own.
      const bool archive_missing = link.subject == Subject::command &&
                                   diagnosis.lacks({GapKind::missing_library}) &&
                                   !diagnosis.sees_definers_of(*symbol);
      return !archive_missing && matches(patterns, symbol->name) && is_here(symbol->users.front());
    });
  };
  HostSymbols symbols =
      take_symbols(std::string(kRegistrationPrefix) + "* " + std::string(kNvhpcDeviceLinkSymbols));
  Files files = users_of(symbols);
  for (const Binary* file : take(diagnosis.unlinked_device_code, is_here)) add_unique(files, file);
  const HostSymbols stale = link.subject == Subject::loose_files
                                ? HostSymbols{}
                                : take_symbols(std::string(kFatbinWrapperPrefix) + "_*");
  if (files.empty() && stale.empty()) return std::nullopt;

  append(symbols, stale);
  Finding finding = diagnosis.about(symbols);
  add_files(finding, files);
  if (symbols.empty()) finding.fails_at = Stage::run;
  finding.message = says(kUncovered);
  if (link.subject == Subject::loose_files) {
    finding.severity = Severity::note;
    finding.message = says("has relocatable device code, and will need a device link");
  }
  const bool nvhpc_code = any_of(files, [](const Binary* file) {
    return is_nvhpc_module(*file) || file->imports(kNvhpcDeviceLinkSymbols);
  });
  if (!stale.empty()) {
    explain_stale(stale, files, finding);
  } else {
    finding.details.emplace_back(
        nvhpc_code
            ? "NVHPC compiles device code as relocatable by default, and only its own driver can link that."
            : "Code from nvcc -dc (or -rdc=true) cannot run until nvlink has linked it.");
  }
  if (in_shared_object) finding.details.emplace_back(kNeedsItsOwn);
  append(files, users_of(stale));
  if (nvhpc_code || is_by_nvhpc(link.plan)) {
    finding.fixes = link_with_nvhpc(link, {runtime_ids::nvhpc_offload_support}, files);
  } else {
    finding.fixes = {files.front()->is_linked() ? relink_with_nvcc(*files.front())
                                                : one_device_link(diagnosis.link)};
  }
  return finding;
}

bool is_of_device_link(const std::string& symbol) {
  return symbol.starts_with(kRegistrationPrefix) || matches(kNvhpcDeviceLinkSymbols, symbol) ||
         (symbol.starts_with(kFatbinWrapperPrefix) && runtime_of(symbol, false) == nullptr);
}

void explain_unlinked_rdc(TextDiagnosis& diagnosis, bool in_shared_object) {
  for (const Complaint kind : {Complaint::undefined, Complaint::undefined_at_load}) {
    std::map<size_t, bool> is_shared;  // by step, as its first symbol shows
    const auto is_here = [&](const Symptom& symptom) {
      if (!is_of_device_link(symptom.name)) return false;
      if (!is_shared.contains(symptom.step))
        is_shared[symptom.step] = (!symptom.files.empty() && is_shared_library_name(symptom.files.front())) ||
                                  contains(diagnosis.command_of(symptom), "-shared");
      return is_shared[symptom.step] == in_shared_object;
    };
    for (const Symptoms& step : diagnosis.take_steps(kind, is_here))
      report_unlinked(diagnosis, step, in_shared_object);
  }
}

}  // namespace accdoctor
