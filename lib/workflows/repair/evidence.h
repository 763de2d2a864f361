#pragma once

#include <set>

#include "findings/finding.h"
#include "logs/log.h"
#include "toolchains/workspace.h"

namespace accdoctor {

/// Tells the models what a tool has said, which settles their doubts. Returns whether it missed a symbol.
bool learn_from(const Log& log, Workspace& workspace);

/// What a diagnosis of files has found, to hold against what a real tool has said.
class Evidence {
 public:
  explicit Evidence(const Report& report);
  [[nodiscard]] bool explains(const Symptom& symptom) const;
  /// Whether a fault is in the file that the symptom names.
  [[nodiscard]] bool concerns(const Symptom& symptom) const;

 private:
  std::set<std::string> symbols_;
  std::set<std::string> files_;
  std::set<const Rule*> rules_;
  std::set<std::string> lacked_;
  bool stops_link_ = false;
  bool changes_driver_ = false;
};

}  // namespace accdoctor
