#include "formats/libtool.h"
#include "logs/shell_line.h"
#include "rules/diagnosis.h"
#include "rules/loading/older_copy.h"
#include "support/source_names.h"
#include "toolchains/cuda/cuda.h"

namespace accdoctor {
namespace {

constexpr const char* kInstallIt = "install the library or load its module, and add its directory with -L";

constexpr const char* kLoadModule =
    "load the build's module, or add the library's directory to LD_LIBRARY_PATH";
constexpr std::string_view kNotFound = "the linker cannot find {}";

using MissingLibraries = std::vector<const MissingLibrary*>;

const Argument* option_for_archive(const LinkPlan& plan, std::string_view library) {
  for (const Toolchain* toolchain : all_toolchains()) {
    if (toolchain->option_for_archive == nullptr) continue;
    if (const Argument* option = toolchain->option_for_archive(plan, library)) return option;
  }
  return nullptr;
}

void report_for_linker(Diagnosis& diagnosis, const MissingLibrary& missing) {
  Finding finding{.message = says(kNotFound, missing.name), .files = {diagnosis.link.output}};
  finding.lacks = {missing.name.substr(missing.name.starts_with("-l") ? 2 : 0)};
  if (!missing.rejected.empty()) finding.details.push_back(missing.rejected + ".");
  if (missing.only_shared && !missing.name.starts_with("-l")) {
    finding.message = says("is linked statically, and so cannot take the shared library {}", missing.name);
    propose(finding, FixKind::link,
            "link its archive instead, without -Bdynamic; or link it without -static and -Bstatic");
  } else if (const Argument* option = option_for_archive(diagnosis.link.plan, missing.name);
             missing.only_shared && option != nullptr) {
    finding.details.push_back(
        fmt::format("It exists only as a shared library, and {} asks for an archive.", option->name));
    finding.fixes = {take_off_link(diagnosis.link, option->name)
                         .value_or(Fix{.description = "link without " + option->name})};
  } else if (missing.only_shared) {
    finding.details.emplace_back(
        "It exists only as a shared library, and -static or -Bstatic asks for an archive.");
    propose(finding, FixKind::link,
            "drop -static, or put -Wl,-Bdynamic before it and at the end of the link command");
    if (find_option(diagnosis.link.plan.host_arguments, "-static -static-pie") == nullptr) {
      finding.fixes.back().remedies = {AddOptions{{"-Bdynamic"}, Receiver::linker, true}};
    }
  } else if (missing.found_at.empty() && missing.name.starts_with('/')) {
    advise(finding, FixKind::environment, "correct the path, or build or install the library there");
  } else if (missing.found_at.empty()) {
    if (!missing.searched.empty())
      finding.details.push_back(fmt::format("It is not in {}.", listing(missing.searched)));
    advise(finding, FixKind::environment, kInstallIt);
  } else if (missing.name.starts_with('/')) {
    propose(finding, FixKind::link, fmt::format("correct the path; {} has the same name", missing.found_at));
  } else {
    finding.details.push_back(
        fmt::format("It is at {}, in a directory that the linker does not search.", missing.found_at));
    finding.fixes = add_to_link(diagnosis.link, {}, {AddFolder{folder_of(missing.found_at)}});
  }
  diagnosis.findings.push_back(std::move(finding));
}

Fix add_run_path(const Diagnosis& diagnosis, const MissingLibrary& missing, const std::string& folder) {
  Words options{"-rpath", folder};
  const Binary& user = *missing.needed_by;
  if (user.path != diagnosis.link.output && user.dynamic.runpath.empty()) {
    options.insert(options.begin(), "--disable-new-dtags");
  } else if (user.path != diagnosis.link.output) {
    // A library with a RUNPATH ignores the program's, but takes a library that is loaded already.
    append(options, Words{"--push-state", "--no-as-needed", missing.found_at, "--pop-state"});
  }
  // The linker looks for a run path below its sysroot.
  if (missing.stops_link && !diagnosis.link.sysroot.empty()) append(options, Words{"-rpath-link", folder});
  const Files targets = diagnosis.link.subject == Subject::finished_file ? diagnosis.link.objects : Files{};
  // The folder must come before the one with the copy that will not do.
  return add_to_link(diagnosis.link, targets,
                     {AddOptions{options, Receiver::linker, missing.rejected.empty()}})
      .front();
}

/// A run path into .libs would tie the installed file to the build folder.
void propose_for_libtool(Finding& finding, const Diagnosis& diagnosis, const MissingLibrary& missing,
                         const std::string& folder) {
  const std::string archive = libtool_file_for(missing.found_at);
  const std::string name = archive.empty() ? "its .la" : path_within(archive, ".");
  if (missing.stops_link) {
    finding.fixes =
        add_to_link(diagnosis.link, {}, {AddOptions{{"-rpath-link", folder}, Receiver::linker, true}});
  }
  propose(finding, FixKind::link,
          fmt::format("link {} again through libtool, naming {}; or install that library",
                      diagnosis.link.output, name));
}

void report_for_loader(Diagnosis& diagnosis, const MissingLibraries& libraries, const std::string& folder) {
  const Link& link = diagnosis.link;
  const MissingLibrary& first = *libraries.front();
  Words names;
  for (const MissingLibrary* missing : libraries) names.push_back(missing->name);
  const bool stops_link = any_of(libraries, &MissingLibrary::stops_link);
  Finding finding{
      .severity = stops_link || link.subject == Subject::finished_file ? Severity::error : Severity::warning,
      .fails_at = stops_link ? Stage::link : Stage::load,
      .message = says("needs {}, which the {} cannot find", listing(names), stops_link ? "linker" : "loader"),
      .files = {first.needed_by->name()}};
  append(finding.files, names);
  if (!first.rejected.empty())
    finding.message = says("needs {}, but the loader finds an unsuitable copy", listing(names));
  for (const MissingLibrary* missing : libraries) {
    for (const std::string& name : missing->lacked_symbols) {
      if (!contains(finding.symbols, name, &FindingSymbol::name)) finding.symbols.push_back({.name = name});
    }
  }
  for (const MissingLibrary* missing : libraries) {
    append(finding.lacks, Words{missing->name, missing->version});
    if (!missing->rejected.empty()) finding.details.push_back(missing->rejected + ".");
  }
  if (!finding.symbols.empty() && !first.rejected.empty())
    finding.details.push_back(fmt::format("It lacks {}.", symbol_listing(finding)));
  finding.details.push_back(fmt::format("Searched: {}the loader's cache and the system's directories.",
                                        first.searched.empty() ? "" : join(first.searched, ", ") + ", "));
  if (first.needed_by->path != link.output && !link.run_path.empty() && first.searched.empty()) {
    finding.details.push_back(
        fmt::format("The RUNPATH of {} serves only its own needs, not those of its libraries.", link.output));
  }
  if (!first.stopped_at.empty()) {
    propose(finding, FixKind::environment,
            fmt::format("remove {}, or put the library in its place", first.stopped_at));
  } else if (folder.empty()) {
    advise(finding, FixKind::environment, kLoadModule);
  } else if (folder.find(':') != std::string::npos) {
    propose(finding, FixKind::environment,
            fmt::format("rename {}: the loader's search paths cannot hold a colon", folder));
  } else if (file_name(first.found_at) != file_name(first.name)) {
    finding.details.push_back(
        fmt::format("{} has that soname, but the loader looks for a file of that name.", first.found_at));
    propose(finding, FixKind::environment,
            "give the library its soname too, in a directory that the loader searches",
            shell_join({"ln", "-s", file_name(first.found_at), in_folder(folder, first.name)}));
  } else {
    finding.details.push_back(fmt::format("{} is at {}.", first.name, first.found_at));
    if (is_libtool_folder(folder)) {
      propose_for_libtool(finding, diagnosis, first, folder);
    } else {
      finding.fixes.push_back(add_run_path(diagnosis, first, folder));
    }
    propose(finding, FixKind::environment, "tell the loader at run time", first_on_library_path(folder));
  }
  diagnosis.findings.push_back(std::move(finding));
}

void report_loaded_stub(Diagnosis& diagnosis, const Binary& stub) {
  const std::string folder = folder_of(stub.path);
  diagnosis.findings.push_back(
      {.fails_at = Stage::run,
       .message = says("would load the stub {} in place of the real library", stub.path),
       .details = {"Stubs are for linking only. Each call of the driver's stub gives CUDA error 34."},
       .files = {diagnosis.link.output, stub.path},
       .fixes = {
           {.kind = FixKind::environment,
            .description = fmt::format(
                "take {} out of LD_LIBRARY_PATH and the run path; a link needs it only in -L", folder)}}});
}

void report_stubs(Diagnosis& diagnosis) {
  const auto is_stubs = [](const std::string& folder) { return matches("*/stubs */stubs/", folder); };
  if (diagnosis.link.stub_library != nullptr && none_of(diagnosis.link.run_path, is_stubs))
    report_loaded_stub(diagnosis, *diagnosis.link.stub_library);
  for (const std::string& folder : diagnosis.link.run_path) {
    if (!is_stubs(folder)) continue;
    diagnosis.findings.push_back(
        {.severity = Severity::warning,
         .fails_at = Stage::run,
         .message = says("has the stubs directory {} in its run path", folder),
         .details = {"Stubs are for linking only. The loader may take them in place of the GPU driver's "
                     "libraries, and every CUDA call then fails."},
         .files = {diagnosis.link.output},
         .fixes = {{.description = "keep that directory in -L, and take it out of -rpath",
                    .confidence = Confidence::documented}}});
  }
}

void report_interpreter(Diagnosis& diagnosis) {
  const Link& link = diagnosis.link;
  if (link.missing_interpreter.empty()) return;
  diagnosis.findings.push_back(
      {.fails_at = Stage::load,
       .message = says("names the loader {}, which is not on this machine", link.missing_interpreter),
       .details = {"The shell says \"No such file or directory\" of the program itself."},
       .files = {link.output},
       .fixes = {
           {.description = "link it with this machine's compiler driver, and without --dynamic-linker"}}});
}

void report_processor_level(Diagnosis& diagnosis) {
  const Link& link = diagnosis.link;
  if (link.file_for_newer_processor == nullptr) return;
  diagnosis.findings.push_back(
      {.fails_at = Stage::load,
       .message = says("demands an x86-64-v{} processor, and the loader refuses it on this one",
                       link.file_for_newer_processor->dynamic.processor_level),
       .files = {link.file_for_newer_processor->name()},
       .fixes = {{.kind = FixKind::environment,
                  .description = "run it on a node that has one, or build it with an older -march"}}});
}

void report_thin_archives(Diagnosis& diagnosis) {
  const Files& archives = diagnosis.link.unreadable_archives;
  if (archives.empty()) return;
  diagnosis.findings.push_back(
      {.message = says("is a thin archive whose members nvlink cannot find"),
       .details =
           {"nvlink looks for them in the current directory, and fails on a name with a slash: it says "
            "\"Could not open input file\" or \"Memory allocation failure\". nvcc runs it in every link."},
       .files = names_of(archives),
       .fixes = {{.kind = FixKind::compile,
                  .description = fmt::format("make {} again, with ar rcs and no T or --thin",
                                             listing(names_of(archives)))}}});
}

void library_lacks_version(Diagnosis& diagnosis) {
  if (!diagnosis.sees_everything()) return;
  const auto other_release = [&](const Unresolved* symbol) -> const Binary* {
    const auto has_name = [&](const Binary* library) { return library->defines(symbol->name); };
    const auto found = find_if(diagnosis.link.libraries, has_name);
    return symbol->version.empty() || found == diagnosis.link.libraries.end() ? nullptr : *found;
  };
  for (const auto& [library, symbols] : take_groups(diagnosis.host, other_release)) {
    Finding& finding = diagnosis.add(symbols);
    finding.message = says("needs {} in version {}, which {} lacks", symbol_listing(finding),
                           symbols.front()->version, library->path);
    finding.details.emplace_back(
        "The name is there in another version: the file was built against another release.");
    add_files(finding, {library});
    for (const Unresolved* symbol : symbols) add_unique(finding.lacks, std::string(symbol->version));
    propose(finding, FixKind::environment,
            fmt::format("use the release that {} was built with, or build it again against this one",
                        finding.files.front()));
  }
}

void library_not_found(Diagnosis& diagnosis) {
  report_thin_archives(diagnosis);
  const bool link_fails = any_of(diagnosis.link.missing_libraries, &MissingLibrary::stops_link) ||
                          any_of(diagnosis.findings, [](const Finding& finding) {
                            return finding.severity == Severity::error && finding.fails_at == Stage::link;
                          });
  MissingLibraries for_loader;
  for (const MissingLibrary* missing : diagnosis.libraries) {
    if (missing->needed_by == nullptr) {
      report_for_linker(diagnosis, *missing);
    } else if (missing->stops_link || !link_fails) {
      for_loader.push_back(missing);
    }
  }
  report_older_copies(diagnosis, for_loader);
  const auto cause = [](const MissingLibrary* missing) {
    const std::string folder = missing->found_at.empty() ? "" : real_path(folder_of(missing->found_at));
    return std::optional(std::pair(missing->needed_by, file_name(folder) == "stubs" ? "" : folder));
  };
  for (const auto& [user_and_folder, libraries] : take_groups(for_loader, cause)) {
    if (user_and_folder) report_for_loader(diagnosis, libraries, user_and_folder->second);
  }
  report_stubs(diagnosis);
  report_interpreter(diagnosis);
  report_processor_level(diagnosis);
}

std::string where_it_lives(const std::string& library) {
  for (const Runtime& row : all_runtimes()) {
    if (!is_library_of(row, library)) continue;
    if (row.supplier == Supplier::own_driver) return "It is in the HPC SDK's compilers/lib.";
    if (row.id == runtime_ids::cuda_driver)
      return "It comes with the GPU driver; for a link, the toolkit has one in lib64/stubs.";
    if (is_of_cuda(row)) return "It is in the CUDA Toolkit's lib64, or in the HPC SDK's cuda and math_libs.";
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
           const bool is_of_needer = symptom->kind == Complaint::undefined && !symptom->files.empty() &&
                                     is_shared_library_name(symptom->files.front());
           const bool is_of_ldd = symptom->kind == Complaint::undefined_at_load &&
                                  step.front()->kind == Complaint::not_found_by_ldd;
           return symptom->step == step.front()->step && (is_of_needer || is_of_ldd);
         }));
  return step;
}

void report_for_linker(TextDiagnosis& diagnosis, const Symptoms& step) {
  Finding& finding = diagnosis.add(step);
  Words options;
  for (const std::string& name : names_in(step)) options.push_back("-l" + name);
  finding.message = says(kNotFound, listing(options));
  if (const std::string output = named_output(diagnosis.command_of(*step.front())); !output.empty())
    finding.files = {output};
  say_where(finding, names_in(step));
  advise(finding, FixKind::link, kInstallIt);
}

void report_needed(TextDiagnosis& diagnosis, const Symptoms& step) {
  const Symptoms all = with_their_symbols(diagnosis, step);
  Finding& finding = diagnosis.add(all);
  finding.message = says("needs {}, which the linker cannot find", listing(names_in(step)));
  say_where(finding, names_in(step));
  // The linker goes on, unless a symbol is missing for it.
  if (all.size() == step.size()) finding.severity = Severity::note;
  advise(finding, FixKind::link, "add -Wl,-rpath-link,DIR to the link, or DIR to LD_LIBRARY_PATH");
  advise(finding, FixKind::link, fmt::format("link {} again with -Wl,-rpath,DIR", finding.files.front()));
}

void report_for_loader(TextDiagnosis& diagnosis, const Symptoms& step) {
  const Words libraries = names_in(step);
  Finding& finding = diagnosis.add(with_their_symbols(diagnosis, step));
  finding.message = says("needs {}, which the loader cannot find", listing(libraries));
  if (!gpu_driver_symbols(libraries.front()).empty()) {
    finding.details.emplace_back(
        "It comes with the GPU driver, which login nodes and plain containers lack.");
    advise(finding, FixKind::environment,
           "run it on a node with a GPU, or start the container with its GPUs");
    return;
  }
  say_where(finding, libraries);
  if (const std::string& file = finding.files.front();
      matches(".libs/* */.libs/*", file) && !matches("*.so *.so.* lt-*", file_name(file))) {
    advise(finding, FixKind::environment,
           "start it through libtool's wrapper, " + replaced(file, ".libs/", ""));
    advise(finding, FixKind::environment, kLoadModule);
  } else {
    advise(finding, FixKind::environment, kLoadModule);
    advise(finding, FixKind::link, "link the file that needs it again, with -Wl,-rpath,DIR");
  }
  finding.settled_by = finding.files.front() == diagnosis.log.name
                           ? diagnosis.how_to_settle(*step.front())
                           : "accdoctor " + shell_join({finding.files.front()});
}

void report_version(TextDiagnosis& diagnosis, const Symptoms& step) {
  Finding& finding = diagnosis.add(step);
  finding.message = says("needs version {}, which {} lacks", listing(names_in(step)), step.front()->other);
  finding.details.emplace_back("The loader found a different release of that library than the build used.");
  advise_on_older_copy(finding, step.front()->other, step.front()->name);
}

void library_not_found(TextDiagnosis& diagnosis) {
  for (const Symptoms& step : diagnosis.take_steps(Complaint::no_library)) {
    report_for_linker(diagnosis, step);
    // gold goes on, and lists all that the library would have defined.
    std::erase_if(diagnosis.open, [&](const Symptom* symptom) {
      return symptom->kind == Complaint::undefined && symptom->step == step.front()->step;
    });
  }
  for (const Symptoms& step : diagnosis.take_steps(Complaint::no_needed_library))
    report_needed(diagnosis, step);
  for (const Complaint kind : {Complaint::no_library_at_load, Complaint::not_found_by_ldd}) {
    for (const Symptoms& step : diagnosis.take_steps(kind)) report_for_loader(diagnosis, step);
  }
  for (const Symptoms& step : diagnosis.take_steps(Complaint::no_version)) report_version(diagnosis, step);
  for (const Symptoms& step : diagnosis.take_steps(Complaint::other_processor)) {
    Finding& finding = diagnosis.add(step);
    finding.message = says("needs {}, but the file that the loader finds is for another processor",
                           listing(names_in(step)));
    advise(finding, FixKind::environment, "put the 64-bit library's directory first in LD_LIBRARY_PATH");
  }
  diagnosis.explain({Complaint::library_skipped,
                     "has no device code for this link, so nvlink passes over it for {names}",
                     "That matters only if device code is needed from it.", FixKind::compile,
                     "in that case, build it for the link's architecture", Severity::note});
}

}  // namespace

const Rule kLibraryNotFound{.id = "library-not-found",
                            .from_files = library_not_found,
                            .first_from_files = library_lacks_version,
                            .first_from_text = library_not_found,
                            .refuted_by = Observation::clean_run,
                            .only_adds = true};

}  // namespace accdoctor
