#pragma once

#include <optional>

#include "resolver/loader/loader.h"
#include "toolchains/resolution.h"
#include "toolchains/workspace.h"

namespace accdoctor {

/// Predicts the link, host and device side, and whether its output would load with `library_path`. A source
/// file that has a substitute in the workspace counts as that object.
Link resolve_command(const LinkSteps& steps, const Words& library_path, Workspace& workspace);

/// Judges a program or shared object as the loader would. `companions` may supply its symbols too.
Link resolve_finished_file(const Binary& file, const Files& companions, Workspace& workspace,
                           const Words& library_path = library_path_from_environment());

/// Judges objects, archives and device images as one link whose other libraries are not known.
Link resolve_loose_files(const Files& files, Workspace& workspace);

}  // namespace accdoctor
