#pragma once

#include "gpu/recipe.h"
#include "workflows/probe/cluster.h"

namespace accdoctor {

/// All that `probe` and `fix --probe` can be asked.
struct ProbeRequest {
  Job job;
  Launcher launcher;
  /// To be built first.
  std::optional<RecipeRequest> recipe;
  std::string build_only;  // the folder to leave it in, instead of running anything
};

/// The GPUs that the request will run on, if that is this machine.
GpuTargets find_local_targets(const ProbeRequest& request);

ProbeReport confirm_on_gpu(ProbeRequest request);

}  // namespace accdoctor
