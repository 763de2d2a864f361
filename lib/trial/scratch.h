#pragma once

#include "support/folders.h"

namespace accdoctor {

struct ScratchSettings {
  std::chrono::seconds limit{};  // for each command
  std::string parent;            // of the folder; empty for TMPDIR
  /// Told again and again how long a command has run, and at its end with no command.
  std::function<void(const PlacedCommand&, std::chrono::milliseconds)> progress;
};

/// A private folder in which the real tools run. It goes with this object, also on a signal.
class Scratch {
 public:
  /// Throws InputError if it cannot be made.
  explicit Scratch(ScratchSettings settings) : settings_(std::move(settings)), folder_(settings_.parent) {}

  [[nodiscard]] const std::string& folder() const { return folder_.path(); }
  /// A path with this file name, in a new folder of its own.
  std::string new_path(const std::string& name);

  /// Runs a command, with its temporary files in here, and records it.
  Run run(const PlacedCommand& command, std::string_view hidden_variables);
  std::vector<Run>& runs() { return runs_; }

 private:
  ScratchSettings settings_;
  TemporaryFolder folder_;
  size_t paths_ = 0;
  std::vector<Run> runs_;
};

/// Why a run that did not succeed says nothing about its command: "cc did not finish in time". Empty if the
/// tool itself refused.
std::string why_inconclusive(const Run& run);

}  // namespace accdoctor
