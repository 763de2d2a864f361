#pragma once

#include "support/process.h"

namespace accdoctor {

struct BuildSystem;

struct BuildTarget {
  std::string name;
  /// All three are absolute, and empty where the build does not tell.
  std::string output;
  std::string object_folder;
  std::string build_file;
  std::optional<PlacedCommand> device_link;
  /// None for a static or an object library.
  std::optional<PlacedCommand> link;
  /// Its output was made by another command than today's.
  bool has_new_command = false;
  /// Why its commands are not known, where a file of the build is damaged.
  std::string damage;
};

/// What a configured build would link.
struct Build {
  const BuildSystem* system = nullptr;
  std::string root;  // absolute
  /// CMake's names for those that are enabled.
  Words languages;
  std::vector<BuildTarget> targets;

  /// The target that makes this library, program or object; null if none does.
  [[nodiscard]] const BuildTarget* owner_of(const std::string& path) const;
};

/// Whether it is the top of a CMake, Meson or Ninja build.
bool is_build_root(const std::string& folder);
/// That top, for it or for one of the subfolders that CMake has made in it.
std::optional<std::string> find_build_root(const std::string& folder);

/// Throws InputError if it cannot be read, or needs `ninja -t` and that fails or may not run.
Build read_build(const std::string& root);

}  // namespace accdoctor
