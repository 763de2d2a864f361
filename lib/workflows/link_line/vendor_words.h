#pragma once

#include <vector>

#include "toolchains/nvhpc/printed_link.h"
#include "workflows/link_line/needs.h"

namespace accdoctor {

/// A vendor's additions to a link, spelled for another driver.
struct VendorWords {
  Words before_files;
  Words after_files;
  /// Every object and library that they name is on this machine.
  bool are_here = true;
  /// The runtimes that their libraries hold.
  std::vector<RuntimeId> runtimes;
  bool has_start_up_object = false;
};

VendorWords spell_vendor_link(VendorLink link, Tool syntax, const Needs& needs, bool shared);

}  // namespace accdoctor
