#pragma once

#include <optional>

#include "toolchains/resolution.h"
#include "resolver/loader/loader.h"
#include "toolchains/workspace.h"

namespace accdoctor {

/// A link command, and the `nvcc -dlink` that would run before it.
struct LinkSteps {
  std::optional<Command> device_link;
  Command link;
  /// Runtimes that further words will link, from files that are not on this machine.
  std::vector<RuntimeId> unseen_runtimes;
  /// The real linker has missed symbols in this very link, so they lie in nothing that was not read.
  bool was_refused = false;
};

/// Predicts the link, host and device side, and whether its output would load with `library_path`. A source
/// file that has a substitute in the workspace counts as that object.
Link resolve_command(const LinkSteps& steps, const Words& library_path, Workspace& workspace);

/// Judges a program or shared object as the loader would. `companions` may supply its symbols too.
Link resolve_finished_file(const Binary& file, const Files& companions, Workspace& workspace,
                           const Words& library_path = library_path_from_environment());

/// Judges objects, archives and device images as one link whose other libraries are not known.
Link resolve_loose_files(const Files& files, Workspace& workspace);

}  // namespace accdoctor
