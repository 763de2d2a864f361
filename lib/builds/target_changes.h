#pragma once

#include "builds/build_system.h"

namespace accdoctor {

/// A repair, for a build system that has targets and writes their commands itself.
struct TargetChanges {
  std::vector<BuildChange> changes;
  /// The words that must leave the link of the repair's target.
  Words dropped;
};

/// The repair's own changes, or else those that its steps show. Nothing if they cannot be put that way.
std::optional<TargetChanges> target_changes(const BuildRepair& repair, const Build& build);

/// Thrown where the place of an edit is not certain. It says why.
struct UncertainPlace : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Whether CMake and Meson would pass its words on as they are. No quoting keeps some characters from them.
bool survives_generator(const BuildChange& change);

}  // namespace accdoctor
