#pragma once

#include "formats/binary.h"

namespace accdoctor {

/// An object of -fgpu-rdc on the line, and how the driver comes to it.
struct HipOffer {
  const Binary* file = nullptr;
  bool is_read = true;
  bool is_in_archive = false;
  bool is_scanned = true;  // for the host symbols that it needs
};

struct HipOffers {
  std::vector<HipOffer> all;
};

}  // namespace accdoctor
