#pragma once

#include "toolchains/arguments.h"
#include "toolchains/driver.h"
#include "toolchains/runtimes.h"

namespace accdoctor {

/// What the flags of a PGI or NVHPC link switch on, in either spelling.
struct NvhpcMode {
  bool offload = false;  // OpenACC, OpenMP offload or stdpar, for any target
  bool gpu = false;      // one of them for the GPU
  bool openmp_gpu = false;
  bool cuda = false;
  bool nordc = false;
  bool fortran_main = false;  // the driver adds f90main.o, which defines main and calls MAIN_
  std::vector<RuntimeId> runtimes;
  std::vector<Arch> archs;  // those that the flags name

  [[nodiscard]] bool links_device_code() const { return (gpu || cuda) && !nordc; }
};

/// `release` is that of the objects, which stands in for the driver's.
NvhpcMode read_nvhpc_mode(const Driver& driver, const Arguments& arguments, std::optional<Version> release);

/// Names and flags as one release spells them. PGI became the HPC SDK with 20.7.
class NvhpcSpelling {
 public:
  /// An unknown release is taken for a current one.
  explicit NvhpcSpelling(std::optional<Version> release) : release_(release) {}
  /// For a link that already runs this driver: the HPC SDK's names have dropped PGI's flags.
  static NvhpcSpelling of_driver(const Driver& driver, std::optional<Version> release);

  [[nodiscard]] bool is_pgi() const;
  /// "PGI 18.10", "NVHPC".
  [[nodiscard]] std::string product() const;
  [[nodiscard]] std::string driver(Language language) const;
  [[nodiscard]] Words flags(const Runtime& runtime) const;
  /// The flags that link these runtimes, with GPU code for `archs`.
  [[nodiscard]] Words flags(const std::vector<RuntimeId>& runtimes, const std::vector<Arch>& archs) const;
  [[nodiscard]] std::string fortran_libraries_flag() const {
    return is_pgi() ? "-pgf90libs" : "-fortranlibs";
  }

 private:
  std::optional<Version> release_;
};

/// Options that show which compiler a wrapper runs.
inline constexpr std::string_view kNvhpcOnlyOptions = "-acc* -ta=* -gpu=* -cuda* -Mcuda* -mp -mp=* -stdpar*";
/// What an object calls when it enters an OpenACC region.
inline constexpr std::string_view kOpenAccRegionSymbols =
    "__pgi_uacc_enter __pgi_uacc_computestart* __pgi_uacc_launch*";
/// NVHPC's device link defines these.
inline constexpr std::string_view kNvhpcDeviceLinkSymbols =
    "__PGI_CUDA_LOC __NV_CUDA_LOC __PGI_CUDA_CAP __NV_CUDA_CAP";

}  // namespace accdoctor
