#pragma once

#include <functional>
#include <string>

#include "link/resolve.h"
#include "link/workspace.h"
#include "rules/finding.h"
#include "toolchain/command.h"

namespace accdoctor {

/// What every kind of check works with.
struct Checker {
  explicit Checker(bool may_start_programs) : workspace(may_start_programs), may_run(may_start_programs) {}

  Workspace workspace;
  bool may_run;
  /// The drivers that a log or a build folder names may be asked, wherever they are.
  bool trusts_build = false;
  Words ignored;
  std::string driver_as;
  /// Told before each of many links or files; `done` equals `all` at the end.
  std::function<void(size_t done, size_t all, const std::string& name)> progress = [](size_t, size_t,
                                                                                      const std::string&) {};
};

/// Diagnoses a resolved command, and repairs it. `steps` is what it was resolved from.
Report diagnose_and_repair(const LinkSteps& steps, const Link& link, Checker& checker);
Report check_command(const Command& command, Checker& checker);

/// Files, build folders and other folders. Throws InputError for a folder in which nothing can be judged.
Report check_paths(const Words& paths, Checker& checker);

}  // namespace accdoctor
