#pragma once

#include <optional>
#include <string>

#include "workflows/link_line/needs.h"
#include "toolchains/queries.h"

namespace accdoctor {

struct DriverWish {
  std::string program;       // empty for the best one
  std::string nvhpc_folder;  // empty to look in the usual places
  bool avoids_nvcc = false;
};

struct DriverChoice {
  Driver driver;
  /// NVHPC's driver does the link: `driver` itself, or the one that it wraps.
  bool is_nvhpc = false;
  /// NVHPC's driver for these files, and whether it is on this machine.
  Driver nvhpc;
  bool has_nvhpc = false;
};

/// Throws InputError for a driver that is not known, and for an --nvhpc folder without one.
DriverChoice choose_driver(const DriverWish& wish, const Needs& needs, DriverQueries& queries);

}  // namespace accdoctor
