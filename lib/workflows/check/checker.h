#pragma once

#include <functional>
#include <string>

#include "resolver/resolve.h"
#include "toolchains/workspace.h"
#include "findings/finding.h"
#include "rules/ignores.h"
#include "toolchains/command.h"
#include "trial/scratch.h"

namespace accdoctor {

/// What every kind of check works with.
struct Checker {
  Workspace workspace;
  Ignores ignores;
  /// How a typed link is run for real; unset for the model alone.
  std::optional<ScratchSettings> scratch;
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
