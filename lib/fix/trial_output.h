#pragma once

#include <optional>
#include <string>
#include <vector>

#include "binary/compatibility.h"
#include "fix/scratch.h"
#include "rules/finding.h"

namespace accdoctor {

struct OutputCheck {
  std::string output;             // the name that the try stands for
  std::vector<Finding> findings;  // what was predicted of its command
  Words ignored;
  GpuTargets targets;
  std::string probe;
  bool keeps_library_path = false;
  bool will_be_probed = false;
};

struct OutputVerdict {
  std::string failure;  // empty if the output is sound
  /// The fault behind it, if the command's own diagnosis lacks that.
  std::optional<Finding> fault;
  bool was_loaded = false;
  bool is_foreign = false;
};

/// Judges the file that a try has linked. The real linker and loader overrule the model; what fails only at
/// run time is for the model to say.
OutputVerdict judge_trial_output(const OutputCheck& check, Scratch& scratch, Words& notes);

}  // namespace accdoctor
