#pragma once

#include "toolchains/toolchain.h"

namespace accdoctor {

namespace runtime_ids {
inline constexpr RuntimeId cuda_device_runtime{"cuda_device_runtime"}, cudart{"cudart"},
    cuda_driver{"cuda_driver"}, cublas{"cublas"}, cufft{"cufft"}, curand{"curand"}, cusolver{"cusolver"},
    cusparse{"cusparse"}, nvtx{"nvtx"};
}  // namespace runtime_ids

namespace drivers {
extern const DriverKind nvcc;
extern const DriverKind nvlink;
}  // namespace drivers

namespace device_linkers {
inline constexpr DeviceLinker nvlink{.has_known_libraries = true};
/// nvlink too, with device libraries that are not known here.
inline constexpr DeviceLinker nvhpc;
}  // namespace device_linkers

/// A run of nvlink, by nvcc or by NVHPC's driver.
struct NvlinkStep {
  Arguments arguments;  // nvlink sees their files, -l and -L, but nothing passed with -Xlinker
  /// Empty when the command leaves the targets to the machine that links.
  std::vector<Arch> archs;
  bool keeps_all_functions = false;  // -G
  bool resolves_symbols = true;      // false for a PTX-only target, which the GPU driver links later
  bool by_nvhpc = false;
  bool registers_modules = true;  // false for a bare nvlink
  bool optimises = false;         // -dlto
  bool fails_on_warning = false;
  bool ignores_host_info = false;
  Words kernels_used;  // patterns; the other kernels are dropped
};

struct CudaPlan {
  std::optional<NvlinkStep> nvlink;
  std::optional<Version> toolkit;   // of the nvcc that links
  std::vector<Arch> unknown_archs;  // the command names them, and that nvcc does not list them
};

inline const CudaPlan& cuda_plan(const LinkPlan& plan) { return plan.extras.get<CudaPlan>(); }

/// nvcc puts an object's device code under this label, in assembly text that GCC's LTO copies as it stands.
inline constexpr std::string_view kFatbinLabel = "fatbinData";

/// The objects with that label that the host link compiles.
struct CompiledFatbins {
  Files objects;
};

void unwrap_nvcc(LinkPlan& plan, const Command& command, const InputFacts& facts, DriverQueries& queries);
/// A bare nvlink command, which has no host link.
void plan_nvlink(LinkPlan& plan, const Command& command, const InputFacts& facts, DriverQueries& queries);

inline constexpr std::string_view kArchOptions = "-arch -code -gencode";

/// All that those options name, virtual ones too.
std::vector<Arch> named_targets(const Arguments& arguments);

/// The targets of the nvlink commands that nvcc --dryrun printed.
std::vector<Arch> printed_archs(const std::string& output);

/// Reads the arguments of nvcc, or of nvlink itself.
NvlinkStep read_nvlink_step(const Arguments& arguments);

/// nvcc's options for machine code for one target, and for exactly these targets.
Words gencode_option(Arch arch);

Words arch_options(const std::vector<Arch>& archs);

std::vector<Refusal> foresee_nvcc_refusals(const LinkPlan& plan, const Command& command);
/// How nvcc is given what it would not take as it stands, if that is known.
std::optional<Words> for_nvcc(const Argument& argument);
std::optional<Words> spell_for_nvcc(const std::string& word);

/// The library folders of the CUDA Toolkit on PATH, in CUDA_HOME or in /usr/local/cuda; stubs last.
Words cuda_library_folders();

/// The oldest GPU that a CUDA release builds for.
Arch oldest_arch(Version toolkit);

/// Whether a device link with -dlto could run: nvlink needs a library for that, where nvcc says it is.
bool can_optimise_device_code(const Link& link);
/// The machine code that an nvcc can build; empty if that is not known.
std::vector<Arch> buildable_archs(DriverQueries& queries, const std::string& nvcc = "nvcc");
/// The release of the toolkit whose nvcc stands beside `program`.
std::optional<Version> toolkit_beside(DriverQueries& queries, const std::string& program);

/// A library of the CUDA Toolkit, or of the GPU driver.
inline bool is_of_cuda(const Runtime& row) { return toolchain_of(row).producer == Family::nvcc; }

/// One that build systems know as a part of the toolkit, by what follows -l.
inline bool is_packaged_cuda_library(std::string_view name) {
  return matches("cudart cudart_static cuda cublas cublasLt cufft curand cusolver cusparse nvrtc npp[cis]*",
                 name);
}

inline constexpr int kOutOfMemoryError = 2;
inline constexpr int kStubDriverError = 34;
inline constexpr int kUnavailableError = 46;
inline constexpr int kNoDeviceError = 100;
inline constexpr std::string_view kAskTheSite =
    "see what nvidia-smi says on this node, and tell the site's administrators";

extern const std::span<const GpuErrorKind> kCudaErrors;
extern const std::span<const GpuProducts> kNvidiaGpus;

/// The release of CUDA in the name of its runtime library; nothing for another name.
std::optional<Version> cudart_release(std::string_view soname);
/// The number of the first GPU driver for that release of CUDA; 0 if it is not known.
int driver_branch_for(Version cuda);

/// Reads the values of --gpu and --driver-version. Throws InputError for one that makes no sense.
GpuTargets parse_gpu_targets(const Words& gpus, const std::string& driver, DriverQueries& queries);

/// Whether one of them has only LTO code for that GPU, so that their device link takes -dlto.
bool needs_device_lto(const Files& modules, Arch target);

}  // namespace accdoctor
