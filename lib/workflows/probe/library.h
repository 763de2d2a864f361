#pragma once

#include <optional>

#include "formats/binary.h"
#include "gpu/child.h"
#include "gpu/report.h"

namespace accdoctor {

struct LibraryContext {
  bool is_predicted_to_fail = false;
  /// False if another of the user's files loads it, and may supply what it lacks.
  bool stands_alone = true;
};

struct LibraryResult {
  Check check;
  std::optional<Finding> finding;
  std::optional<Run> run;
};

/// Has the real loader open a shared object, which lies at `path`, with RTLD_NOW.
LibraryResult probe_library(const Binary& file, const std::string& path, LibraryContext context,
                            Children& children);

}  // namespace accdoctor
