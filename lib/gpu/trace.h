#pragma once

#include "gpu/child.h"

namespace accdoctor {

/// What one run of the user's code did on the GPU, from all the traces together.
struct Trace {
  Observed child;  // its output is without the runtimes' traces
  Words kernels;
  std::string witness;  // the trace that showed them
  bool started_driver = false;
  /// Why a kernel may have run unseen in a process that has the trace's variables; empty if none can.
  std::string blind_spot;
  bool regions_on_host = false;
  bool regions_on_device = false;
  std::string openacc_runtime;  // its path
  /// An error that no program goes on from, and the others, which it may have handled.
  std::optional<GpuError> fatal;
  std::vector<GpuError> failed_launches;
  std::vector<GpuError> suspects;
  std::string not_loaded;
};

/// Runs the user's code under CUPTI, the OpenACC profiling interface and the runtimes' own traces.
class Tracer {
 public:
  /// Finds out, in a child, which of them work with this driver.
  explicit Tracer(Children& children);

  /// `start` runs the code with the variables that it is given. `may_go_elsewhere` is for a command that may
  /// start its work on another machine.
  [[nodiscard]] Trace run(const std::function<Observed(const Words&)>& start, bool may_go_elsewhere) const;

 private:
  Words variables_;
  bool is_injected_ = false;
  std::string blind_spot_;  // why CUPTI does not attach
};

}  // namespace accdoctor
