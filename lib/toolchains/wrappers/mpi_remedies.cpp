#include "toolchains/wrappers/mpi_remedies.h"

#include <algorithm>

#include <fmt/format.h>

#include "support/lists.h"
#include "support/system.h"
#include "toolchains/known_libraries.h"

namespace accdoctor {
namespace {

/// Both are drivers of one installation of a compiler, such as gcc and gfortran.
bool are_siblings(const Driver& driver, const std::string& compiler) {
  const std::optional<Driver> other = identify_driver(compiler);
  const std::optional<std::string> one_path = find_program(driver.program);
  const std::optional<std::string> other_path = find_program(compiler);
  if (!other || other->kind != driver.kind || is_clang(*other) != is_clang(driver) || !one_path ||
      !other_path)
    return false;
  const auto release_of = [](const std::string& path) {
    const std::string name = file_name(path);
    return name.substr(name.find_last_not_of("0123456789.") + 1);
  };
  const std::string one = real_path(*one_path);
  const std::string two = real_path(*other_path);
  return folder_of(one) == folder_of(two) && release_of(one) == release_of(two);
}

LinkEdit libraries_of(const MpiWrapper& wrapper, const Link& link, DriverKind syntax) {
  Words words;
  Words options;
  const Words& known = link.plan.wrapper_words;
  for (const std::string& word : wrapper.linker_words)
    if (!contains(known, word)) (matches("-[lL]*", word) ? words : options).push_back(word);
  if (!options.empty()) append(words, spell_for_linker(syntax, options));
  LinkEdit edit{.libraries = {words}};
  for (const Argument& argument : link.command ? link.command->arguments : Arguments{}) {
    if (argument.index && argument.role == Role::library && argument.values.size() == 1 &&
        matches(mpi_library().libraries, argument.values.front()))
      edit.removed.push_back(*argument.index);
  }
  return edit;
}

}  // namespace

MpiFamily common_mpi_family(const Link& link) {
  const std::vector<MpiFile>& users = link.mpi.users;
  const bool agree = !users.empty() && std::ranges::all_of(users, [&](const MpiFile& user) {
    return user.family == users.front().family;
  });
  return agree ? users.front().family : MpiFamily::unknown;
}

Fix link_with_mpi(const Diagnosis& diagnosis, MpiFamily family) {
  const Link& link = diagnosis.link;
  const auto suits = [&](const MpiWrapper& wrapper) {
    // Fortran's bindings are built for one compiler.
    const bool is_nvhpc = identify_driver(wrapper.compiler).value_or(Driver{}).kind == DriverKind::nvhpc;
    return (family == MpiFamily::unknown || wrapper.family == family) &&
           (wrapper.language != Language::fortran || is_nvhpc == link.plan.nvhpc.has_value());
  };
  const auto wrapper = std::ranges::find_if(link.mpi.wrappers, suits);
  if (!link.command || wrapper == link.mpi.wrappers.end() ||
      wrapper->program == link.command->driver.program) {
    return {.kind = FixKind::environment,
            .description = fmt::format(
                "load the {} that the code was compiled with, and link with its mpicc, mpicxx or mpif90",
                to_string(family)),
            .confidence = Confidence::documented};
  }
  LinkEdit edit = libraries_of(*wrapper, link, diagnosis.syntax());
  const bool is_plain = diagnosis.syntax() != DriverKind::nvcc && diagnosis.syntax() != DriverKind::linker &&
                        diagnosis.syntax() != DriverKind::cray && !link.command->unknown_wrapper;
  const bool keeps_language = wrapper->language >= link.command->driver.language;
  if (is_plain && keeps_language && are_siblings(link.plan.host_driver, wrapper->compiler)) {
    return {.description = "link with " + wrapper->program,
            .edit = LinkEdit{.removed = edit.removed, .driver = wrapper->program}};
  }
  if (diagnosis.syntax() == DriverKind::mpi && keeps_language)
    return {.description = "link with " + wrapper->program};
  return {.description =
              fmt::format("add what {} adds: {}", wrapper->program, shell_join(edit.libraries.front())),
          .edit = edit};
}

void report_missing_mpi(Diagnosis& diagnosis) {
  const Link& link = diagnosis.link;
  if (!link.command || link.command->driver.kind == DriverKind::cray || link.command->unknown_wrapper) return;
  const MpiFamily family =
      link.mpi.libraries.empty() ? common_mpi_family(link) : link.mpi.libraries.front().family;
  const auto is_own_stub = [](const Provider& one) {
    return one.nearby && !matches(mpi_library().libraries, library_stem(one.path));
  };
  const HostSymbols symbols = take(diagnosis.host, [&](const Unresolved* symbol) {
    if (!matches(mpi_library().calls, symbol->name) || !diagnosis.sees_definers_of(*symbol)) return false;
    const std::vector<Provider>& providers = diagnosis.providers_of(*symbol);
    // A serial build may have stubs of its own.
    if (link.left_out.contains(symbol->name) || std::ranges::any_of(providers, is_own_stub)) return false;
    if (link.mpi.libraries.empty())
      return !link.mpi.wrappers.empty() || family != MpiFamily::unknown || providers.empty();
    // An MPI that is there may lack another language's calls, or be a library's own dependency.
    return !providers.empty() ||
           (!symbol->name.starts_with("MPI_") && link.command->driver.language != Language::fortran);
  });
  if (symbols.empty()) return;
  Finding finding = diagnosis.about(symbols);
  finding.message = fmt::format("needs a library of {} that is not linked", to_string(family));
  finding.fixes = {link_with_mpi(diagnosis, family)};
  diagnosis.findings.push_back(std::move(finding));
}

}  // namespace accdoctor
