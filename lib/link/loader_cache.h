#pragma once

#include <string>

#include "support/text.h"

namespace accdoctor {

/// glibc's /etc/ld.so.cache. Empty where there is none.
class LoaderCache {
 public:
  LoaderCache();

  /// The files that it lists under this name, for any processor.
  [[nodiscard]] Words paths_of(const std::string& name) const;

 private:
  std::string table_;
};

}  // namespace accdoctor
