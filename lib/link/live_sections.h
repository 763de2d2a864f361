#pragma once

#include <unordered_map>
#include <vector>

#include "binary/elf.h"
#include "link/host_link.h"

namespace accdoctor {

/// The sections that reach the output. The linker complains only of relocations in those.
class LiveSections {
 public:
  LiveSections(const HostLink& link, const LinkerLine& line);

  [[nodiscard]] std::vector<Relocation> relocations_of(const Binary& object) const;

 private:
  const HostLink& link_;
  /// Filled only for --gc-sections. Where a root is in doubt it is left out, which can only hide a fault.
  std::unordered_map<const Binary*, std::vector<bool>> reached_;
};

}  // namespace accdoctor
