#include "formats/elf/gcc_sections.h"
#include "rules/diagnosis.h"
#include "support/source_names.h"
#include "support/system.h"
#include "toolchains/arguments.h"
#include "toolchains/cuda/nvlink.h"
#include "toolchains/gnu/gnu.h"
#include "toolchains/intel/intel.h"
#include "toolchains/llvm/offload.h"
#include "toolchains/nvhpc/nvhpc.h"

namespace accdoctor {
namespace {

using namespace runtime_ids;

constexpr std::string_view kLacksDeviceRuntime =
    "needs the CUDA device runtime, libcudadevrt, which the device link leaves out";

/// The library of this runtime that defines the symbol on this machine, or null. A vendor's copy of what the
/// system's own libraries have, such as sin, does not count.
const Provider* provider_within(const Diagnosis& diagnosis, const Unresolved& symbol, const Runtime& owner) {
  for (const Provider& provider : diagnosis.link.providers_of(symbol)) {
    if (is_library_of(owner, provider.path)) return &provider;
    if (is_system_library(provider.path)) break;
  }
  return nullptr;
}

bool is_linked_in(const Link& link, const Runtime& owner) {
  const auto is_its = [&](const Binary* file) { return is_library_of(owner, file->path); };
  return any_of(link.libraries, is_its) || any_of(link.inputs, is_its, &Input::file);
}

/// By its name or, for the thousands of names in libstdc++ and its kin, by the library that defines it.
const Runtime* likely_owner(const Diagnosis& diagnosis, const Unresolved& symbol) {
  const Link& link = diagnosis.link;
  const auto has = [&](const auto& predicate) { return any_of(link.loaded(), predicate); };
  for (const Runtime& row : all_runtimes()) {
    if (symbol.name == "main" && !row.main_program.empty() &&
        has([&](const Binary* file) { return file->defines(row.main_program); }))
      return &row;
  }
  const Runtime* owner = link.runtime_of(symbol);
  for (const Runtime& row : all_runtimes()) {
    if (owner == nullptr && row.supplier != Supplier::own_driver &&
        provider_within(diagnosis, symbol, row) != nullptr)
      owner = &row;
  }
  // Both OpenMP runtimes have the API; the code's own regions, or else the driver, tell which is meant.
  if (owner == &runtime(gcc_openmp) && !matches(owner->symbols, symbol.name)) {
    const auto imports = [&](std::string_view names) {
      return has([&](const Binary* file) { return file->imports(names); });
    };
    if (imports("__kmpc_*") || ((link.plan.host_driver.kind == &drivers::clang || is_by_intel(link.plan) ||
                                 identify_producer(*symbol.users.front()).family == Family::intel) &&
                                !imports("GOMP_* GOACC_*")))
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
  return any_of(definitions.related_to(definitions.parse(symbol.name)), [](const Match& match) {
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
                         any_of(diagnosis.link.providers_of(symbol), &Provider::nearby);
  return disproved || is_users_own_name(diagnosis, symbol) ? nullptr : owner;
}

Sentence needs(std::string_view what, bool is_finished) {
  return says("needs {}, {}", what, is_finished ? "but was linked without it" : "which the link leaves out");
}

Finding start_finding(const Diagnosis& diagnosis, const HostSymbols& symbols, const std::string& what) {
  Finding finding = diagnosis.about(symbols);
  if (diagnosis.link.subject == Subject::loose_files) {
    finding.severity = Severity::note;
    finding.message = says("will need {} at the link", what);
  } else {
    finding.message = needs(what, symbols.front()->users.front()->is_linked());
  }
  return finding;
}

void report_nvhpc(Diagnosis& diagnosis, const std::vector<RuntimeId>& runtimes, HostSymbols symbols) {
  const Link& link = diagnosis.link;
  Words titles;
  for (const Runtime& row : all_runtimes()) {
    const bool goes_without_saying =
        (row.id == nvhpc_support || row.id == nvhpc_offload_support) && runtimes.size() > 1;
    if (contains(runtimes, row.id) && row.supplier == Supplier::own_driver && !goes_without_saying)
      add_unique(titles, row.title);
  }
  if (titles.empty()) titles.emplace_back(runtime(runtimes.front()).title);
  // The driver that brings the runtime also runs the device link: one cause.
  append(symbols, take(diagnosis.host, [](const Unresolved* symbol) {
           return matches(kNvhpcDeviceLinkSymbols, symbol->name);
         }));
  Files users = users_of(symbols);
  // Start-up code asks for main on behalf of a Fortran main program.
  const auto program = find_if(link.objects, [](const Binary* file) { return file->defines("MAIN_"); });
  for (const Binary*& user : users) {
    if (is_start_up_file(user->path) && program != link.objects.end()) user = *program;
  }
  const bool lacks_device_link = !diagnosis.unlinked_device_code.empty();
  diagnosis.unlinked_device_code.clear();

  const std::string product = NvhpcSpelling(nvhpc_release(users)).product();
  Finding finding = start_finding(
      diagnosis, symbols,
      fmt::format("the {} runtime{} of {}", listing(titles), titles.size() > 1 ? "s" : "", product));
  finding.details.push_back(
      fmt::format("Code from {} calls the compiler's own libraries, which only its driver links{}.", product,
                  is_by_nvhpc(link.plan) ? ", and only with the flags that the code was compiled with" : ""));
  finding.files = names_of(users);
  if (lacks_device_link)
    finding.details.emplace_back("The same step runs the device link, which is missing too.");
  finding.fixes = link_with_nvhpc(link, runtimes, users);
  if (!nvhpc_release(users) && !is_by_nvhpc(link.plan)) {
    finding.details.emplace_back(
        "The files do not name their release. Before 20.7 the drivers were pgcc, pgc++ and pgfortran, with "
        "-ta=tesla for -acc and -Mcuda for -cuda.");
  }
  diagnosis.findings.push_back(std::move(finding));
}

/// LLVM and conda install LLVM's OpenMP runtime as libgomp.so too, which lacks GCC's offloading.
bool blame_false_libgomp(const Link& link, const Provider* real, Finding& finding) {
  const auto twin = find_if(link.inputs, [](const Input& input) {
    return library_stem(input.file->path) == "gomp" &&
           matches("libomp.so* libiomp5.so*", input.file->dynamic.soname);
  });
  if (twin == link.inputs.end() || real == nullptr) return false;
  finding.message = says("needs GCC's libgomp, but -lgomp finds LLVM's OpenMP runtime under that name");
  finding.details.push_back(fmt::format("{} is {}.", twin->file->path, twin->file->dynamic.soname));
  const bool is_named = any_of(link.plan.host_arguments, [&](const Argument& argument) {
    return argument.role == Role::library_folder &&
           is_same_file(argument.values.front(), folder_of(twin->file->path));
  });
  if (is_named) {
    propose(finding, FixKind::link,
            fmt::format("put -L{} before the other -L options", folder_of(real->path)));
  } else {
    finding.fixes = add_to_link(link, {}, {AddFolder{folder_of(real->path)}});
  }
  return true;
}

void report_other(Diagnosis& diagnosis, const Runtime& owner, const HostSymbols& symbols) {
  Finding finding = start_finding(diagnosis, symbols, std::string(owner.title));
  const Provider* provider = provider_within(diagnosis, *symbols.front(), owner);
  if (owner.libraries == "gomp" && blame_false_libgomp(diagnosis.link, provider, finding)) {
    diagnosis.findings.push_back(std::move(finding));
    return;
  }
  const auto is_table = [](const Unresolved* symbol) { return matches(kOffloadTables, symbol->name); };
  if (any_of(symbols, is_table)) {
    finding.details.push_back(
        fmt::format("-lgomp is not enough: {} also links the tables of the offload code.", owner.flag));
  }
  const auto from_nvcc = [](const Binary* file) { return identify_producer(*file).family == Family::nvcc; };
  if (owner.id == cxx && any_of(users_of(symbols), from_nvcc)) {
    finding.details.emplace_back(
        "nvcc compiles as C++, and the code that launches a kernel calls that runtime.");
  }
  if (const Binary* copy = symbols.front()->private_in) {
    finding.details.push_back(
        fmt::format("{} has a copy, but keeps it hidden from shared libraries.", copy->path));
  }
  finding.fixes = link_runtime(diagnosis.link, owner, users_of(symbols), provider);
  diagnosis.findings.push_back(std::move(finding));
}

/// Kernels that launch kernels, or call CUDA, need libcudadevrt in the device link itself.
void report_device_runtime(Diagnosis& diagnosis) {
  const DeviceSymbols symbols = take(diagnosis.device, [](const DeviceSymbolInLink& symbol) {
    return symbol.link->linker == &device_linkers::nvlink &&
           symbol.reference->name.starts_with("__cudaCDP") &&
           none_of(symbol.link->modules, is_device_runtime);
  });
  if (symbols.empty()) return;
  Finding& finding = diagnosis.add(symbols);
  finding.message = says(kLacksDeviceRuntime);
  finding.details.emplace_back("Its kernels launch kernels, or call the CUDA API.");
  if (std::optional<Fix> fix = take_off_link(diagnosis.link, "-cudadevrt")) {
    finding.fixes = {*fix};
  } else {
    AddLibrary library{"cudadevrt"};
    for (const std::string& folder : cuda_library_folders()) {
      if (is_file(in_folder(folder, "libcudadevrt.a"))) library.folder = folder;
    }
    finding.fixes = add_to_link(diagnosis.link, {}, {library});
  }
}

void report_openmp_device_runtime(Diagnosis& diagnosis) {
  const Link& link = diagnosis.link;
  std::optional<Fix> removal = take_off_link(link, "-nogpulib --no-offloadlib");
  if (!removal && clang_plan(link.plan).offloads_openmp) return;
  const DeviceSymbols symbols = take(diagnosis.device, [](const DeviceSymbolInLink& symbol) {
    return symbol.link->linker->is_clangs && is_openmp_device_symbol(symbol.reference->name);
  });
  if (symbols.empty()) return;
  Finding& finding = diagnosis.add(symbols);
  finding.message = says("needs OpenMP's device runtime, which the device link leaves out");
  finding.fixes = removal ? std::vector{*removal} : link_offload_code(link, users_of(symbols));
}

void missing_runtime(Diagnosis& diagnosis) {
  report_device_runtime(diagnosis);
  report_openmp_device_runtime(diagnosis);
  const bool lacks_library = diagnosis.lacks({GapKind::missing_library});
  auto groups = take_groups(diagnosis.host, [&](const Unresolved* symbol) -> const Runtime* {
    if (lacks_library && !diagnosis.sees_definers_of(*symbol)) return nullptr;
    return missing_owner(diagnosis, *symbol);
  });

  // All of NVHPC's runtimes come from one driver, and the CUDA runtime with them.
  const auto is_nvhpc = [](const auto& group) { return group.cause->supplier == Supplier::own_driver; };
  if (any_of(groups, is_nvhpc)) {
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

const Runtime* owner_of(const Symptom& symptom, bool is_nvhpc) {
  if (!is_undefined(symptom)) return nullptr;
  // Linkers demangle. An instance of a template for a class of the user's is not the library's to define.
  if (matches("operator?new* operator?delete* std::* *?for?__cxxabiv1::* *?for?std::*", symptom.name))
    return &runtime(cxx);
  const Runtime* owner = runtime_of(symptom.name, is_nvhpc);
  // The user's own cudaSolve(int) is none of CUDA's.
  return symptom.name.find('(') == std::string::npos ? owner : nullptr;
}

Sentence needs(const Symptom& symptom, std::string_view what) {
  const bool is_at_load = symptom.kind == Complaint::undefined_at_load;
  Sentence sentence =
      needs(what, is_at_load || (!symptom.files.empty() && is_shared_library_name(symptom.files.front())));
  // The loader's words do not show whether the library is among the file's own.
  if (is_at_load) sentence.text += ", or gets another release of it";
  return sentence;
}

void report_nvhpc(TextDiagnosis& diagnosis, const Symptoms& symptoms) {
  std::vector<RuntimeId> runtimes;
  Words titles;
  for (const Symptom* symptom : symptoms) {
    const Runtime& owner = *owner_of(*symptom, true);
    add_unique(runtimes, owner.id);
    if (owner.supplier == Supplier::own_driver) add_unique(titles, owner.title);
  }
  const Words command = diagnosis.command_of(*symptoms.front());
  const std::string flags = shell_join(NvhpcSpelling(std::nullopt).flags(runtimes, {}));
  const std::string old_flags = shell_join(NvhpcSpelling(Version{19, 10}).flags(runtimes, {}));
  Finding& finding = diagnosis.add(symptoms);
  finding.message = needs(*symptoms.front(), fmt::format("the {} runtime{} of NVHPC or PGI", listing(titles),
                                                         titles.size() > 1 ? "s" : ""));
  finding.details.emplace_back(
      "Their code calls the compiler's own libraries, which only its driver links, and only with the flags "
      "that the code was compiled with.");
  const bool is_library = is_shared_library_name(finding.files.front());
  if (flags.empty() && !is_library && !contains(runtimes, nvhpc_fortran) &&
      (command.empty() || file_name(command.front()) == "nvcc"))
    advise(finding, FixKind::link, "if nvcc links it, add -ccbin nvc++ (with PGI, -ccbin pgc++)");
  advise(finding, FixKind::link,
         fmt::format("link {} with {}{}", is_library ? finding.files.front() + " again" : "it",
                     contains(runtimes, nvhpc_fortran) ? "nvfortran" : "nvc, nvc++ or nvfortran",
                     flags.empty() ? "" : fmt::format(" and {} (with PGI, {})", flags, old_flags)));
  if (contains(runtimes, nvhpc_fortran))
    advise(finding, FixKind::link, "under nvc or nvc++, add -fortranlibs (with PGI, -pgf90libs)");
  if (names_in(symptoms) == Words{"__acc_compiled"})
    advise(finding, FixKind::compile, "if it has no device code, compile it with -noacc");
  advise(finding, FixKind::link,
         "keep your driver, and give it the libraries and start-up objects that this prints",
         join({contains(runtimes, nvhpc_fortran) ? "nvfortran" : "nvc", "-dryrun",
               flags + (flags.empty() ? "x.o" : " x.o")},
              " "));
}

/// `rest` is the command from the runtime's library on, if it names that.
void say_it_is_linked(const Runtime& owner, std::span<const std::string> rest, Finding& finding) {
  finding.rule = &kUndefinedSymbol;
  finding.message = says("uses {} of {}, although that is linked", symbol_listing(finding), owner.title);
  const auto is_user = [](const std::string& word) {
    return is_source_name(word) || matches("[!-]*.o [!-]*.a", word);
  };
  if (!rest.empty())
    finding.likely_causes.push_back({&kLinkOrder, rest.front() + " comes before the files that use it"});
  if (!rest.empty() && any_of(rest.subspan(1), is_user))
    advise(finding, FixKind::link,
           fmt::format("move {} behind all objects and libraries that use it", rest.front()));
  finding.likely_causes.push_back(
      {&kToolkitMismatch,
       fmt::format("{} is linked, but is of another release than the code was compiled for", owner.title)});
  advise(
      finding, FixKind::environment,
      fmt::format("compile and link with one release of {}: take other copies' directories out of -I, -L and "
                  "LIBRARY_PATH, and build everything again",
                  owner.title));
}

bool links_by_itself(const Driver& driver, const Runtime& owner) {
  return (owner.id == cxx && driver.language == Language::cxx) ||
         (owner.id == cudart && driver.kind == &drivers::nvcc) ||
         (owner.id == gfortran && matches("*gfortran*", driver.program));
}

void report_other(TextDiagnosis& diagnosis, const Runtime& owner, const Symptoms& symptoms) {
  const Words command = diagnosis.command_near(*symptoms.front());
  const std::optional<Driver> driver = command.empty() ? std::nullopt : identify_driver(command.front());
  const std::string option = owner.supplier == Supplier::driver_flag
                                 ? std::string(owner.flag)
                                 : "-l" + split(owner.libraries, ' ').front();
  const auto named = find_if(command, [&](const std::string& word) {
    return owner.supplier != Supplier::driver_flag && matches("-l* [!-]*.a [!-]*.so [!-]*.so.*", word) &&
           is_library_of(owner, word.substr(word.starts_with("-l") ? 2 : 0));
  });
  const bool is_linked = named != command.end() || contains(command, option) ||
                         (!owner.flag.empty() && contains(command, owner.flag)) ||
                         (driver && links_by_itself(*driver, owner));
  const std::string settled_by = diagnosis.how_to_settle(*symptoms.front());
  Finding& finding = diagnosis.add(symptoms);
  if (owner.supplier == Supplier::toolkit_library) finding.rule = &kMissingLibrary;
  if (is_linked) {
    say_it_is_linked(owner, {named, command.end()}, finding);
    finding.settled_by = settled_by;
    return;
  }
  finding.message = needs(*symptoms.front(), owner.title);
  if (command.empty()) finding.settled_by = settled_by;
  const bool by_nvhpc = driver && driver->kind == &drivers::nvhpc;
  const bool has_nvhpc_flag = owner.supplier != Supplier::driver_flag && !owner.flag.empty();
  if (!by_nvhpc || !has_nvhpc_flag) {
    const bool is_table = owner.id == gcc_openmp && symptoms.front()->name.starts_with("__offload_");
    advise(finding, FixKind::link,
           is_table ? "link with -fopenacc or -fopenmp, as it was compiled; -lgomp is not enough"
                    : fmt::format("add {} to its link{}{}", option,
                                  option.starts_with("-l") ? ", after the objects" : "",
                                  is_of_cuda(owner) ? ", with -L and the toolkit's lib64" : ""));
  }
  if (symptoms.front()->kind == Complaint::undefined_at_load)
    advise(
        finding, FixKind::environment,
        fmt::format(
            "if ldd shows that library already, the copy that is loaded is older or newer: put that of the "
            "release which built {} first in LD_LIBRARY_PATH, or build that again from clean",
            file_name(finding.files.front())));
  if (has_nvhpc_flag && (by_nvhpc || !driver))
    advise(finding, FixKind::link,
           fmt::format("under NVHPC's driver, add {} (with PGI, {})", owner.flag, owner.pgi_flag));
  if (command.empty() && symptoms.front()->kind != Complaint::undefined_at_load) {
    finding.message.text += "; or that comes too early in the link, or is of another release";
    advise(finding, FixKind::link,
           "if the link has it already, move it behind the files that use it, and take the headers and the "
           "library from one release");
  }
}

void missing_runtime(TextDiagnosis& diagnosis) {
  const auto is_of_device_runtime = [](const Symptom& symptom) {
    return symptom.name.starts_with("__cudaCDP");
  };
  for (const Symptoms& step : diagnosis.take_steps(Complaint::device_undefined, is_of_device_runtime)) {
    Finding& finding = diagnosis.add(step);
    finding.message = says(kLacksDeviceRuntime);
    advise(finding, FixKind::link, "add -lcudadevrt to the device link");
  }
  std::set<size_t> nvhpc_steps;
  for (const Symptom* symptom : diagnosis.open) {
    const Runtime* owner = is_undefined(*symptom) ? runtime_of(symptom->name, false) : nullptr;
    if (owner != nullptr && owner->supplier == Supplier::own_driver) nvhpc_steps.insert(symptom->step);
  }
  // All of NVHPC's runtimes come from one driver, and the CUDA runtime with them.
  const auto cause = [&](const Symptom* symptom) -> std::optional<std::pair<size_t, const Runtime*>> {
    const bool is_nvhpc = nvhpc_steps.contains(symptom->step);
    const Runtime* owner = owner_of(*symptom, is_nvhpc);
    if (owner == nullptr) return std::nullopt;
    const bool from_driver = is_nvhpc && (owner->supplier == Supplier::own_driver || owner->id == cudart);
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

}  // namespace

const Rule kMissingRuntime{.id = "missing-runtime",
                           .from_files = missing_runtime,
                           .from_text = missing_runtime,
                           .host_may_supply = true,
                           .only_adds = true};

}  // namespace accdoctor
