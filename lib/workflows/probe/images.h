#pragma once

#include <optional>

#include "formats/binary.h"
#include "gpu/child.h"
#include "gpu/report.h"

namespace accdoctor {

struct ImageResult {
  Check check;
  std::optional<Finding> finding;
  bool is_taken = false;  // the GPU, by another process
};

/// Whether the GPU driver can be given any of a file's device code as it stands.
bool has_loadable_images(const Binary& file);

/// Loads the device code of one linked file, or of loose files, into a GPU as a runtime would, and looks up
/// its kernels. `launched` are kernels that were seen to run.
ImageResult probe_images(const Files& files, const Device& gpu, const Words& launched, Children& children);

}  // namespace accdoctor
