#pragma once

#include "support/text.h"

namespace accdoctor {

/// A project's build files, edited in memory.
class BuildFiles {
 public:
  /// To read and to edit. Throws InputError if the file cannot be read.
  std::string& text(const std::string& path);

  /// The real paths of those that have changed.
  [[nodiscard]] Words changed() const;
  /// For `patch -p1` in that folder.
  [[nodiscard]] std::string unified_diff(const std::string& folder) const;

 private:
  struct Versions {
    std::string before;
    std::string after;
  };

  std::map<std::string, Versions> files_;
};

/// Whether it can stand in a build file or a patch as it is.
inline bool is_plain_path(std::string_view path) { return !matches("*[!A-Za-z0-9_+/.,-]*", path); }

}  // namespace accdoctor
