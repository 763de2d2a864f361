#pragma once

#include "workflows/probe/files.h"

namespace accdoctor {

/// What one machine is to try on its GPUs. With nothing else to do, that is the built-in saxpy and sort.
struct Job {
  ProbeSettings settings;
  FilesRequest files;
  std::string recipe;  // the folder in which it was built

  [[nodiscard]] bool has_files() const { return !files.paths.empty() || !files.program.empty(); }
};

/// Throws InputError for a job that cannot be done. Runs nothing.
void validate(const Job& job);

ProbeReport run_job(const Job& job);

}  // namespace accdoctor
