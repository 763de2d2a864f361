#include <fmt/format.h>

#include "formats/elf/gcc_sections.h"
#include "rules/library_fixes.h"
#include "toolchains/nvhpc/remedies.h"
#include "rules/rules.h"
#include "rules/runtimes/runtime_fixes.h"
#include "support/lists.h"

namespace accdoctor {
namespace {

using enum RuntimeId;

bool is_linked_in(const Link& link, const Runtime& owner) {
  const auto is_its = [&](const Binary* file) { return is_library_of(owner, file->path); };
  return std::ranges::any_of(link.libraries, is_its) ||
         std::ranges::any_of(link.inputs, is_its, &Input::file);
}

/// By its name or, for the thousands of names in libstdc++ and its kin, by the library that defines it.
const Runtime* likely_owner(const Diagnosis& diagnosis, const Unresolved& symbol) {
  const Link& link = diagnosis.link;
  const auto has = [&](const auto& predicate) { return std::ranges::any_of(link.loaded(), predicate); };
  if (symbol.name == "main" && has([](const Binary* file) { return file->defines("MAIN_"); }))
    return &runtime(nvhpc_fortran);
  const Runtime* owner = link.runtime_of(symbol);
  for (const Runtime& row : all_runtimes()) {
    if (owner == nullptr && row.supplier != Supplier::nvhpc_driver &&
        provider_within(diagnosis, symbol, row) != nullptr)
      owner = &row;
  }
  // Both OpenMP runtimes have the API; the code's own regions, or else the driver, tell which is meant.
  if (owner == &runtime(gcc_openmp) && !matches(owner->symbols, symbol.name)) {
    const auto imports = [&](std::string_view names) {
      return has([&](const Binary* file) { return file->imports(names); });
    };
    if (imports("__kmpc_*") || (is_clang(link.plan.host_driver) && !imports("GOMP_* GOACC_*")))
      return &runtime(llvm_openmp);
  }
  // Offload code registers itself in the same way, whether it came from OpenACC or OpenMP.
  if (matches("__offload_* GOMP_offload_*", symbol.name) && has([](const Binary* file) {
        return file->imports("GOACC_*") || contains(read_gcc_offload_options(*file), "-fopenacc");
      })) {
    return &runtime(gcc_openacc);
  }
  return owner;
}

bool is_users_own_name(Diagnosis& diagnosis, const Unresolved& symbol) {
  const Definitions& definitions = diagnosis.definitions();
  return std::ranges::any_of(definitions.related_to(definitions.parse(symbol.name)), [](const Match& match) {
    return match.definition->file->kind == FileKind::object &&
           match.definition->symbol->binding == Binding::global &&
           !is_compiler_library(match.definition->file->path);
  });
}

/// The runtime whose absence explains the symbol, or null.
const Runtime* missing_owner(Diagnosis& diagnosis, const Unresolved& symbol) {
  const Runtime* owner = likely_owner(diagnosis, symbol);
  if (owner == nullptr) return nullptr;
  if (matches(kOffloadTables, symbol.name) || symbol.name == "main") return owner;
  const bool found_here = provider_within(diagnosis, symbol, *owner) != nullptr;
  // An API that the user calls, in a library that is at hand, is for missing-library.
  if (found_here) return owner->supplier == Supplier::toolkit_library ? nullptr : owner;
  if (is_linked_in(diagnosis.link, *owner)) return nullptr;
  if (matches(owner->symbols, symbol.name)) return owner;
  const bool disproved = contains(diagnosis.link.installed_runtimes, owner->id) ||
                         std::ranges::any_of(diagnosis.providers_of(symbol), &Provider::nearby);
  return disproved || is_users_own_name(diagnosis, symbol) ? nullptr : owner;
}

Finding start_finding(const Diagnosis& diagnosis, const HostSymbols& symbols, const std::string& what) {
  Finding finding = diagnosis.about(symbols);
  if (diagnosis.link.subject == Subject::loose_files) {
    finding.severity = Severity::note;
    finding.message = fmt::format("will need {} at the link", what);
  } else if (symbols.front()->users.front()->is_linked()) {
    finding.message = fmt::format("needs {}, but was linked without it", what);
  } else {
    finding.message = fmt::format("needs {}, which the link leaves out", what);
  }
  return finding;
}

void report_nvhpc(Diagnosis& diagnosis, const std::vector<RuntimeId>& runtimes, HostSymbols symbols) {
  const Link& link = diagnosis.link;
  Words titles;
  for (const Runtime& row : all_runtimes()) {
    const bool goes_without_saying =
        (row.id == nvhpc_support || row.id == nvhpc_offload_support) && runtimes.size() > 1;
    if (contains(runtimes, row.id) && row.supplier == Supplier::nvhpc_driver && !goes_without_saying)
      add_unique(titles, row.title);
  }
  if (titles.empty()) titles.emplace_back(runtime(runtimes.front()).title);
  // The driver that brings the runtime also runs the device link: one cause.
  append(symbols, take(diagnosis.host, [](const Unresolved* symbol) {
           return matches(kNvhpcDeviceLinkSymbols, symbol->name);
         }));
  Files users = users_of(symbols);
  // Start-up code asks for main on behalf of a Fortran main program.
  const auto program =
      std::ranges::find_if(link.objects, [](const Binary* file) { return file->defines("MAIN_"); });
  for (const Binary*& user : users) {
    if (is_start_up_file(user->path) && program != link.objects.end()) user = *program;
  }
  const bool lacks_device_link = !diagnosis.unlinked_nvhpc_code.empty();
  diagnosis.unlinked_nvhpc_code.clear();

  const std::string product = NvhpcSpelling(nvhpc_release(users)).product();
  Finding finding = start_finding(
      diagnosis, symbols,
      fmt::format("the {} runtime{} of {}", listing(titles), titles.size() > 1 ? "s" : "", product));
  finding.details.push_back(
      fmt::format("Code from {} calls the compiler's own libraries, which only its driver links{}.", product,
                  link.plan.nvhpc ? ", and only with the flags that the code was compiled with" : ""));
  finding.files = names_of(users);
  if (lacks_device_link)
    finding.details.emplace_back("The same step runs the device link, which is missing too.");
  finding.fixes = link_with_nvhpc(link, runtimes, users);
  if (!nvhpc_release(users) && !link.plan.nvhpc) {
    finding.details.emplace_back(
        "The files do not name their release. Before 20.7 the drivers were pgcc, pgc++ and pgfortran, "
        "with -ta=tesla for -acc and -Mcuda for -cuda.");
  }
  diagnosis.findings.push_back(std::move(finding));
}

void report_other(Diagnosis& diagnosis, const Runtime& owner, const HostSymbols& symbols) {
  Finding finding = start_finding(diagnosis, symbols, std::string(owner.title));
  const auto is_table = [](const Unresolved* symbol) { return matches(kOffloadTables, symbol->name); };
  if (std::ranges::any_of(symbols, is_table)) {
    finding.details.push_back(
        fmt::format("-lgomp is not enough: {} also links the tables of the offload code.", owner.flag));
  }
  const auto from_nvcc = [](const Binary* file) { return identify_producer(*file).family == Family::nvcc; };
  if (owner.id == cxx && std::ranges::any_of(users_of(symbols), from_nvcc)) {
    finding.details.emplace_back(
        "nvcc compiles as C++, and the code that launches a kernel calls that runtime.");
  }
  if (const Binary* copy = symbols.front()->private_in) {
    finding.details.push_back(
        fmt::format("{} has a copy, but keeps it hidden from shared libraries.", copy->path));
  }
  finding.fixes = runtime_fixes(diagnosis, owner, symbols);
  diagnosis.findings.push_back(std::move(finding));
}

/// Kernels that launch kernels, or call CUDA, need libcudadevrt in the device link itself.
void report_device_runtime(Diagnosis& diagnosis) {
  const DeviceSymbols symbols = take(diagnosis.device, [](const DeviceSymbolInLink& symbol) {
    return symbol.link->linker == DeviceLinker::nvlink && symbol.reference->name.starts_with("__cudaCDP") &&
           std::ranges::none_of(symbol.link->modules, is_device_runtime);
  });
  if (symbols.empty()) return;
  Finding finding = Diagnosis::about(symbols);
  finding.message = "needs the CUDA device runtime, libcudadevrt, which the device link leaves out";
  finding.details.emplace_back("Its kernels launch kernels, or call the CUDA API.");
  if (std::optional<Fix> fix = take_off_link(diagnosis, "-cudadevrt")) {
    finding.fixes = {*fix};
  } else {
    LinkEdit edit{.libraries = {{"-lcudadevrt"}}};
    if (!diagnosis.link.device_runtime_folder.empty())
      edit.libraries.front().insert(edit.libraries.front().begin(),
                                    "-L" + diagnosis.link.device_runtime_folder);
    finding.fixes = add_to_link(diagnosis, {}, edit, Confidence::derived);
  }
  diagnosis.findings.push_back(std::move(finding));
}

}  // namespace

void missing_runtime(Diagnosis& diagnosis) {
  report_device_runtime(diagnosis);
  const bool lacks_library = diagnosis.lacks({GapKind::missing_library});
  auto groups = take_groups(diagnosis.host, [&](const Unresolved* symbol) -> const Runtime* {
    if (lacks_library && !diagnosis.sees_definers_of(*symbol)) return nullptr;
    return missing_owner(diagnosis, *symbol);
  });

  // All of NVHPC's runtimes come from one driver, and the CUDA runtime with them.
  const auto is_nvhpc = [](const auto& group) { return group.cause->supplier == Supplier::nvhpc_driver; };
  if (std::ranges::any_of(groups, is_nvhpc)) {
    std::vector<RuntimeId> runtimes;
    HostSymbols symbols;
    for (const auto& group :
         take(groups, [&](const auto& one) { return is_nvhpc(one) || one.cause->id == cudart; })) {
      runtimes.push_back(group.cause->id);
      append(symbols, group.symptoms);
    }
    report_nvhpc(diagnosis, runtimes, symbols);
  }
  for (const auto& group : groups) report_other(diagnosis, *group.cause, group.symptoms);
}

}  // namespace accdoctor
