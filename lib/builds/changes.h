#pragma once

#include <vector>

#include "toolchains/resolution.h"
#include "findings/finding.h"
#include "builds/build_folder.h"

namespace accdoctor {

/// A change to one target, in no build system's words yet.
struct BuildChange {
  enum class Kind : uint8_t {
    pic,
    rdc,
    archs,  // all that it is to have: sm_80, compute_80
    device_link,
    no_device_link,
    cxx_linker,
    openacc,  // the link's language
    toolkit_library,
    own_library,  // another target
    library,      // what follows -l, a path, or a flag that must follow the objects
    library_folder,
    link_option,
  };

  Kind kind = Kind::pic;
  const BuildTarget* target = nullptr;
  Words values;
  bool operator==(const BuildChange&) const = default;
};

/// What makes the build do what `fix` says of the link of `target`. Empty if that is not known.
std::vector<BuildChange> changes_for(const Finding& finding, const Fix& fix, const Link& link,
                                     const Build& build, const BuildTarget& target);

}  // namespace accdoctor
