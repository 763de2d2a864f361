#pragma once

#include <optional>
#include <vector>

#include "toolchains/nvhpc/nvhpc.h"
#include "toolchains/resolution.h"
#include "toolchains/wrappers/mpi_family.h"

namespace accdoctor {

/// What a set of files asks of the driver that links them.
struct Needs {
  Files files;
  std::vector<RuntimeId> runtimes;
  /// The language whose driver brings the most of them.
  Language language = Language::c;
  std::optional<Version> nvhpc_release;
  bool built_by_nvhpc = false;
  bool mpi = false;
  MpiFamily mpi_family = MpiFamily::unknown;
  bool clang = false;  // bitcode, or LLVM's OpenMP
  bool gcc_offload = false;
  bool cuda = false;  // code from nvcc
  /// There are plain objects, and nvcc knows each file by its suffix.
  bool suits_nvcc = true;
  bool nvhpc_device_link = false;
  /// The main program is nvfortran's, which needs its driver's `main`.
  bool nvhpc_fortran_main = false;
  bool has_main = false;

  [[nodiscard]] bool has(RuntimeId id) const;
  /// Whether something is needed that only NVHPC's driver supplies.
  [[nodiscard]] bool nvhpc() const;
  /// NVHPC's C and OpenMP runtimes come without any flag, so `nvcc -ccbin` can bring them.
  [[nodiscard]] bool only_nvhpc_host_runtime() const;
};

/// `loose` is the files, resolved among themselves.
Needs find_needs(const Link& loose);

}  // namespace accdoctor
