#pragma once

#include "toolchains/arguments.h"

namespace accdoctor {

/// What a vendor's driver adds to a link, beyond what any C driver would.
struct VendorLink {
  /// Its start-up objects that stand before the user's files.
  Words first_objects;
  /// Its folders, run paths, libraries and later objects, in the linker's syntax and in their order.
  Arguments rest;
  bool is_position_independent = false;

  /// The objects of both lists.
  [[nodiscard]] Words objects() const;
  /// The values of the arguments in `rest` that have this role.
  [[nodiscard]] Words values(Role role) const;
};

/// Reads the link out of what `-dryrun`, `-###` or `--dryrun` printed, as it was saved or pasted. Throws
/// InputError, which names `origin`, if there is no whole link in it.
VendorLink read_printed_link(std::string_view text, const std::string& origin);

}  // namespace accdoctor
