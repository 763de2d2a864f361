#pragma once

#include <string>
#include <vector>

#include "gpu/report.h"

namespace accdoctor {

/// What `check` says of one file for the GPUs that are here, and what the device then showed.
struct Prediction {
  std::string subject;
  std::vector<Finding> findings;
  bool has_loaded = false;
  Words missing_kernels;
  bool has_working_images = false;
  /// Of a run that ended well, and that used the GPU.
  bool ran_cleanly = false;
  bool ran_regions = false;
};

/// Adds one finding for each cause, and a `static` check for each prediction. A prediction that explains what
/// was seen stands for it, since it knows the fix; one that the device refutes becomes a note.
void reconcile(std::vector<Prediction> predictions, std::vector<Finding> observed, const std::string& options,
               ProbeReport& report);

}  // namespace accdoctor
