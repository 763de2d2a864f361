#pragma once

#include <chrono>
#include <functional>
#include <string>
#include <vector>

#include "support/folders.h"
#include "support/process.h"

namespace accdoctor {

/// Where a repair is tried: a private folder, and a temporary name beside the real output. Both go with it,
/// also on a signal.
class Scratch {
 public:
  /// Throws InputError if the output's folder cannot be written.
  Scratch(const std::string& output, std::chrono::seconds limit,
          std::function<void(const PlacedCommand&)> announce);
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  [[nodiscard]] const std::string& folder() const { return folder_.path(); }
  [[nodiscard]] const std::string& trial_output() const { return trial_output_; }
  /// A path with this file name, in a new folder of its own.
  std::string new_path(const std::string& name);

  /// Runs a command, with its temporary files in here, and records it.
  Run run(const PlacedCommand& command, const std::string& hidden_variables = "");
  std::vector<Run>& runs() { return runs_; }

  /// Replaces the real output by the trial's, in one step.
  void install();

 private:
  TemporaryFolder folder_;
  std::string output_;
  std::chrono::seconds limit_;
  std::function<void(const PlacedCommand&)> announce_;
  std::string reserved_;  // an empty file, whose name starts all that the trial writes beside the output
  std::string trial_output_;
  size_t paths_ = 0;
  std::vector<Run> runs_;
};

/// The verdict on a run that timed out, or whose program is not installed.
std::string why_unfinished(const Run& run);

}  // namespace accdoctor
