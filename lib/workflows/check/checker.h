#pragma once

#include "builds/build_folder.h"
#include "logs/log.h"
#include "resolver/python/interpreter.h"
#include "resolver/resolve.h"
#include "rules/ignores.h"
#include "trial/scratch.h"

namespace accdoctor {

/// What every kind of check works with.
struct Checker {
  Workspace workspace;
  Ignores ignores;
  /// How a typed link is run for real; unset for the model alone.
  std::optional<ScratchSettings> scratch;
  std::string driver_as;
  /// --python
  std::optional<Interpreter> python;
  /// Told before each of many links or files; `done` equals `all` at the end.
  std::function<void(size_t done, size_t all, const std::string& name)> progress = [](size_t, size_t,
                                                                                      const std::string&) {};

  /// For the model alone, on one of many links. It borrows its libraries from this one.
  Checker for_one_link() {
    return {workspace.for_one_link(&workspace.files), ignores, std::nullopt, driver_as};
  }
};

/// Diagnoses a resolved command, and repairs it. `steps` is what it was resolved from.
Report diagnose_and_repair(const LinkSteps& steps, const Link& link, Checker& checker);
Report check_command(const Command& command, Checker& checker);

/// Files, wheels, build folders, other folders and, with an interpreter, the names of modules. Throws
/// InputError for a folder in which nothing can be judged.
Report check_paths(const Words& paths, Checker& checker);

Report check_windows_files(const Files& files, Checker& checker);

/// Judges each target of a build, or of one of its subfolders. Throws InputError if none can be judged.
Report check_build(const std::string& folder, Checker& checker);
/// The same for all of one that is read already.
Report check_build(const Build& build, Checker& checker);
/// The doubt about a build that `has_other_failure`.
Finding other_failure_of_build();
/// The doubt about the objects below `folder` whose sources have changed since: the compile may have failed.
std::optional<Finding> doubt_on_outdated_objects(const Build& build, const std::string& folder);

/// Judges each binary below a folder for itself, and each build there as a build. Throws InputError if
/// nothing can be judged. `programs` are from elsewhere, and may be the hosts of its plugins.
Report check_tree(const std::string& folder, Checker& checker, const Files& programs);

/// Judges its shared objects as they would load after an install. Throws InputError if it cannot be read.
Report check_wheel(const std::string& path, Checker& checker);

/// The report on a module, a package or a wheel that has nothing to load.
Report without_compiled_code(const std::string& name);

/// Explains a log's complaints from the files where they are still here and show the same, and otherwise from
/// the text. `command` is the one whose output it is, if that is known. The report may be empty.
Report check_log(const Log& log, const Words& command, Checker& checker);

/// Throws InputError unless the report has a fault, or notes on a log in which nothing failed.
void require_recognised(const Log& log, const Report& report);

/// The whole is known no better than its weakest part.
void absorb(Report& all, Report part);

/// Makes one finding of those that several links share, and puts errors first, then warnings, then notes.
void settle(Report& report);

/// The real path of the file that heads a finding.
std::string subject_path(const Finding& finding);

/// An output that is newer than its inputs shows that the real linker accepted them. Without one, a link in
/// which the model finds nothing may still have failed.
void weigh_built_output(Report& report, const Link& link, const Build& build, const BuildTarget& target,
                        Checker& checker);

/// The objects below a Makefile that none of the folder's programs, libraries and archives was made from.
/// Their link may have failed.
Files find_unlinked_objects(const Files& loose, const std::set<std::string>& archived, const Files& finished,
                            const std::string& top);

}  // namespace accdoctor
