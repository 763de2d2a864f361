#pragma once

#include <optional>

#include "probe/child.h"
#include "sources/run_output.h"

namespace accdoctor {

/// What one run of the user's code did on the GPU, from all the traces together.
struct Trace {
  Observed child;  // its output is without the runtimes' traces
  Words kernels;
  std::string witness;  // the trace that showed them
  bool started_driver = false;
  /// No kernel can have run unseen in a process that has these variables.
  bool sees_all = false;
  bool regions_on_host = false;
  bool regions_on_device = false;
  std::string openacc_runtime;  // its path
  /// An error that no program goes on from; and else the last one, which the program may have handled.
  std::optional<GpuError> fatal;
  std::optional<GpuError> suspect;
  std::string not_loaded;
};

/// Runs the user's code under CUPTI, the OpenACC profiling interface and the runtimes' own traces.
class Tracer {
 public:
  /// Finds out, in a child, which of them work with this driver.
  explicit Tracer(Children& children);

  Trace run(const Words& command);

  /// Why a kernel could run unseen.
  [[nodiscard]] const std::string& blind_spot() const { return blind_spot_; }

 private:
  Children& children_;
  Words variables_;
  bool is_injected_ = false;
  std::string blind_spot_;
};

}  // namespace accdoctor
