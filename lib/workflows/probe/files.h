#pragma once

#include "gpu/child.h"
#include "gpu/entry.h"
#include "gpu/report.h"
#include "toolchains/workspace.h"

namespace accdoctor {

/// The user's own code, to be tried on the GPU.
struct FilesRequest {
  Words paths;
  std::string entry;  // a function to call
  Result result = Result::unknown;
  Words program;  // a command to run
  Words ignored;  // rules that are not to be predicted
  /// Where the one path lies for now, if not under its name.
  std::string stand_in;
};

/// Throws InputError for a file, an entry or a program that cannot be used. Runs nothing.
void validate(const FilesRequest& request, FileStore& store);

/// Loads the files, their device code, and runs what is asked, on the GPUs that `report` has. Without one it
/// only loads the shared objects.
void probe_files(const FilesRequest& request, Children& children, Workspace& workspace, ProbeReport& report);

}  // namespace accdoctor
