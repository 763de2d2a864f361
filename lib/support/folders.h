#pragma once

#include "support/process.h"

namespace accdoctor {

/// A private folder that goes with this object, also on a signal.
class TemporaryFolder {
 public:
  /// In `parent`, or else under TMPDIR. Throws InputError if it cannot be made.
  explicit TemporaryFolder(const std::string& parent = "");
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  InterruptGuard guard_;
  std::string path_;
};

}  // namespace accdoctor
