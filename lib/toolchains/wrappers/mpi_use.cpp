#include "toolchains/known_libraries.h"
#include "toolchains/wrappers/wrappers.h"

namespace accdoctor {

void judge_mpi_use(Link& link, Workspace& workspace) {
  auto& use = link.extras.edit<MpiUse>();
  const Files files = link.loaded();
  const auto is_part_of_mpi = [](const Binary* file) {
    return matches(mpi_library().libraries, library_stem(file->path));
  };
  Language language = Language::c;
  bool lacks_calls = false;
  for (const Unresolved& symbol : link.unresolved) {
    if (!matches(mpi_library().calls, symbol.name)) continue;
    lacks_calls = true;
    if (matches("mpi_*_ pmpi_*_ __mpi_*", symbol.name)) language = Language::fortran;
    if (symbol.name.starts_with("_Z")) language = std::max(language, Language::cxx);
  }
  if (!lacks_calls && none_of(files, is_part_of_mpi) && link.subject != Subject::loose_files) return;
  for (const Binary* file : files) {
    const MpiFamily family = mpi_family_of(*file);
    if (family == MpiFamily::unknown) continue;
    if (implements_mpi(*file)) {
      use.libraries.push_back({file, family});
    } else if (!is_part_of_mpi(file)) {
      use.users.push_back({file, family});
    }
  }
  const auto differs = [&](const MpiFile& user) {
    return !use.libraries.empty() && user.family != use.libraries.front().family;
  };
  const bool has_wrong_one = any_of(use.users, differs);
  // Beside an MPI that is right, only the library of one language is missing.
  if (link.command &&
      (link.command->driver.kind != &drivers::mpi || has_wrong_one || language == Language::c))
    language = std::max(language, link.command->driver.language);
  if (link.command && (lacks_calls || has_wrong_one))
    use.wrappers = find_mpi_wrappers(language, workspace.queries);
}

}  // namespace accdoctor
