#pragma once

#include "rules/ignores.h"
#include "toolchains/workspace.h"
#include "trial/rehearsal.h"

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

// The real tools outrank the model. Each of these corrects the model's report by what one of them did.

/// The linker has accepted the link. `of_output` is the diagnosis of what it wrote.
void weigh_success(Report& report, Report of_output);

/// A tool has refused. What the report does not explain of its complaint is added, so that it has a fault.
void weigh_refusal(Report& report, const Attempt& attempt, const std::string& output, const Ignores& ignores);

/// The loader has found all that the output needs, or has these complaints.
void weigh_loader(Report& report, const Words& complaints, const Link& finished);

}  // namespace accdoctor
