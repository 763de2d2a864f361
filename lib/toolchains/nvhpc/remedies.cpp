#include "toolchains/cuda/nvlink.h"
#include "toolchains/edits.h"
#include "toolchains/nvhpc/nvhpc.h"

namespace accdoctor {
namespace {

using namespace runtime_ids;

bool any_defines(const Files& files, std::string_view name) {
  return any_of(files, [&](const Binary* file) { return file->defines(name); });
}

/// The flag that a device link needs follows from how the code was compiled.
void add_device_code_needs(const Files& files, std::vector<RuntimeId>& runtimes) {
  for (const Binary* file : files) {
    if (file->imports("__cudaRegister*")) runtimes.push_back(nvhpc_cuda);
    if (file->imports(kOpenAccRegionSymbols)) runtimes.push_back(nvhpc_openacc);
    if (file->imports("__nv_mcudaRegister*")) runtimes.push_back(nvhpc_openmp_registration);
    if (is_nvhpc_module(*file) && has_rdc_definitions(*file)) runtimes.push_back(nvhpc_offload_support);
  }
}

std::vector<Arch> archs_to_name(const Link& link, const Files& files) {
  if (find_option(link.plan.host_arguments, "-gpu*cc[0-9a]* -ta*cc[0-9a]* -Mcuda*cc[0-9]*") != nullptr)
    return {};
  const Files modules = those_of(files, [](const Binary* file) { return has_rdc(*file); });
  return common_archs(modules);
}

Language language_for(const Link& link, const Files& users, bool needs_fortran) {
  if (needs_fortran) return Language::fortran;
  Language language = link.command ? link.command->driver.language : Language::c;
  if (language == Language::fortran && !any_defines(link.objects, "MAIN_")) language = Language::c;
  for (const Binary* user : users) language = std::max(language, identify_producer(*user).language);
  return language;
}

Fix add_flags(const Link& link, const NvhpcSpelling& spelling, Words flags, bool needs_fortran) {
  if (needs_fortran && link.plan.host_driver.language != Language::fortran)
    flags.push_back(spelling.fortran_libraries_flag());
  const Words lacking = those_of(flags, [&](const std::string& flag) {
    return find_option(link.plan.host_arguments, flag == "-cuda" ? "-cuda -Mcuda -Mcuda=*" : flag) == nullptr;
  });
  Remedies remedies = nvhpc_options(lacking);
  std::string in_the_way =
      "-noacc -gpu=nordc -ta=tesla:nordc -acc=host -acc=multicore -ta=host -ta=multicore";
  if (matches("*-gpu=*managed* *-gpu=*pinned*", join(flags, " "))) in_the_way += " -gpu=mem:separate";
  Words dropped;
  for (const Argument& argument : link.plan.host_arguments) {
    const std::string word = join(argument.words, "=");
    if (!argument.index || !matches(in_the_way, word) || contains(flags, word)) continue;
    remedies.emplace_back(DropArgument{*argument.index});
    dropped.push_back(word);
  }
  Words steps;
  if (!lacking.empty())
    steps.push_back(fmt::format("add {} to the link", shell_join(spell(remedies, link.syntax()))));
  if (!dropped.empty()) steps.push_back(fmt::format("take {} off the link", shell_join(dropped)));
  if (steps.empty()) steps.emplace_back("link with the offload flags that the objects were compiled with");
  return {.description = join(steps, ", and "), .confidence = Confidence::documented, .remedies = remedies};
}

Fix change_driver(const Link& link, const std::string& driver, Words flags, bool only_host_runtime) {
  Fix fix{.confidence = Confidence::documented};
  if (link.command && link.is_by(drivers::nvcc) && only_host_runtime) {
    fix.description = fmt::format("have nvcc link through {0}: add -ccbin {0}", driver);
    fix.remedies = {AddOptions{{"-ccbin", driver}}};
    const Argument* old = find_option(link.command->arguments, "-ccbin");
    if (old != nullptr && old->index) fix.remedies.emplace_back(DropArgument{*old->index});
    return fix;
  }
  // NVHPC's options that the command has already stay.
  for (const Argument& argument : link.plan.host_arguments) {
    if (argument.index && argument.name != "-Mnomain" &&
        matches("-acc* -ta[=:]* -gpu[=:]* -cuda* -M[a-z]* -mp -mp=* -stdpar* -c++libs -static-nvidia",
                argument.name))
      add_unique(flags, argument.name);
  }
  Words command{driver};
  append(command, flags);
  fix.description = "link with " + shell_join(command);
  if (const Words lost = link.command ? lost_in_translation(link.command->arguments,
                                                            *link.command->driver.kind, drivers::nvhpc)
                                      : Words{};
      !lost.empty())
    fix.description += fmt::format(", and without {}, for which it has no known option", shell_join(lost));
  // The linker's own line has start-up files and options that no driver takes.
  if (!link.is_by(drivers::linker))
    fix.remedies = {UseDriver{driver}, AddOptions{flags},
                    AddOptions{link.plan.wrapper_words, Receiver::driver, true}};
  return fix;
}

Fix relink_finished(const Files& finished, const std::string& driver, const Words& flags) {
  Words command{driver};
  append(command, flags);
  Fix fix{
      .description = fmt::format("link {} again, with {}", listing(names_of(finished)), shell_join(command)),
      .confidence = Confidence::documented};
  if (finished.front()->kind == FileKind::shared) command.emplace_back("-shared");
  append(command, Words{"OBJECTS", "-o", finished.front()->path});
  fix.snippet = shell_join(command);
  return fix;
}

}  // namespace

NvhpcSpelling spelling_for(const Link& link, const Files& users) {
  const std::optional<Version> release = nvhpc_release(users);
  return is_by_nvhpc(link.plan) ? NvhpcSpelling::of_driver(link.plan.host_driver, release)
                                : NvhpcSpelling(release);
}

Words nvhpc_flags(const Link& link, const NvhpcSpelling& spelling, std::vector<RuntimeId> runtimes,
                  const Files& files) {
  add_device_code_needs(files, runtimes);
  return spelling.flags(runtimes, archs_to_name(link, files));
}

std::vector<Fix> link_with_nvhpc(const Link& link, std::vector<RuntimeId> runtimes, const Files& users) {
  const Files finished = those_of(users, &Binary::is_linked);
  const Files& affected = finished.empty() ? link.objects : finished;
  const auto is_host_runtime = [](RuntimeId id) { return id == nvhpc_support || id == nvhpc_openmp; };
  const bool only_host_runtime = all_of(runtimes, is_host_runtime) && link.unlinked_device_code.empty();
  const bool needs_fortran = contains(runtimes, nvhpc_fortran) || contains(runtimes, nvhpc_cuda_fortran);

  const NvhpcSpelling spelling = spelling_for(link, users);
  const Language language = language_for(link, users, needs_fortran);
  const std::string driver = spelling.driver(language);
  Words flags = nvhpc_flags(link, spelling, std::move(runtimes), affected);

  std::vector<Fix> fixes;
  if (!finished.empty()) fixes.push_back(relink_finished(finished, driver, flags));
  // Only the Fortran driver brings the main that calls a Fortran main program.
  const bool lacks_main = link.output_kind == OutputKind::executable && any_defines(link.objects, "MAIN_") &&
                          !any_defines(link.objects, "main");
  if (is_by_nvhpc(link.plan) && !lacks_main) {
    // The program's link can bring a library's runtime, but not the library's device link.
    const bool helps =
        none_of(finished, [&](const Binary* file) { return contains(link.unlinked_device_code, file); });
    if (helps) fixes.push_back(add_flags(link, spelling, flags, needs_fortran));
    return fixes;
  }
  if (finished.empty()) {
    const bool has_c_main = link.output_kind == OutputKind::executable && any_defines(link.objects, "main");
    if (language == Language::fortran && has_c_main) flags.emplace_back("-Mnomain");
    fixes.push_back(change_driver(link, driver, flags, only_host_runtime));
  }
  if (link.command && !only_host_runtime && link.unlinked_device_code.empty()) {
    flags.insert(flags.begin(), {driver, "-dryrun"});
    fixes.push_back({.description = fmt::format(
                         "keep {}, and give it the libraries and start-up objects that this prints",
                         link.command->driver.program),
                     .confidence = Confidence::documented,
                     .snippet = shell_join(flags) + " x.o"});
  }
  return fixes;
}

Remedies nvhpc_options(const Words& flags) {
  Remedies remedies;
  for (const std::string& flag : flags)
    remedies.emplace_back(AddOptions{{flag}, Receiver::compiler, false, flag == "-acc"});
  return remedies;
}

}  // namespace accdoctor
