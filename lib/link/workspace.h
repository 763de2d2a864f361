#pragma once

#include "binary/compatibility.h"
#include "binary/file_store.h"
#include "link/loader_cache.h"
#include "toolchain/queries.h"

namespace accdoctor {

/// What one run knows of this machine. Every Link points into it.
struct Workspace {
  explicit Workspace(bool may_ask_drivers) : queries(may_ask_drivers) {}

  FileStore files;
  DriverQueries queries;
  LoaderCache loader_cache;
  GpuTargets targets;
  Words search_folders;  // --search
  /// Hashes of the names that each library of the system defines; none if it cannot be read. Kept open, the
  /// files would fill the address space of a batch job.
  std::map<std::pair<std::string, Machine>, std::optional<std::vector<uint32_t>>> surveyed;
  /// What the real linker said of this link. A symbol that it names is missing beyond doubt.
  std::string complaint;
};

}  // namespace accdoctor
