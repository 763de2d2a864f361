#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace accdoctor {

enum class RuntimeId : uint8_t {
  nvhpc_offload_support,
  nvhpc_multicore,
  nvhpc_openmp_registration,
  nvhpc_openacc,
  nvhpc_openmp_offload,
  nvhpc_openmp,
  nvhpc_cuda,
  nvhpc_cuda_fortran,
  nvhpc_cublas_wrappers,
  nvhpc_managed,
  nvhpc_pinned,
  nvhpc_fortran,
  nvhpc_support,
  gcc_openacc,
  gcc_openmp,
  address_sanitizer,
  undefined_sanitizer,
  gcov,
  llvm_openmp,
  llvm_offload,
  gfortran,
  flang,
  cxx,
  cuda_device_runtime,
  cudart,
  cuda_driver,
  cublas,
  cufft,
  curand,
  cusolver,
  cusparse,
  nvtx,
};

/// Who puts a runtime on a link line.
enum class Supplier : uint8_t {
  nvhpc_driver,  // only NVHPC's own driver knows its libraries and start-up objects
  gcc_flag,
  library,
  toolkit_library,  // called by the user's code, not by the compiler's
};

struct Runtime {
  RuntimeId id;
  Supplier supplier;
  std::string_view title;
  /// Names that only this runtime defines.
  std::string_view symbols;
  /// Names that another compiler's runtime, or the user's own code, may define as well.
  std::string_view shared_symbols;
  /// Its libraries, as patterns for what follows -l. The first is the one to propose.
  std::string_view libraries;
  /// What makes the driver of the HPC SDK, or GCC for a gcc_flag, link it.
  std::string_view flag;
  std::string_view pgi_flag;
};

std::span<const Runtime> all_runtimes();
const Runtime& runtime(RuntimeId id);

/// The runtime that owns a symbol, or null. `nvhpc` settles the names that compilers share, such as acc_init.
const Runtime* runtime_of(std::string_view symbol, bool nvhpc);

/// "cudart" for "/x/libcudart.so.13".
std::string_view library_stem(std::string_view path);
bool is_library_of(const Runtime& runtime, std::string_view path);

/// A library that a compiler, the CUDA Toolkit or the C library brings, whose purpose is known.
bool is_compiler_library(std::string_view path);
/// The C library and its kin: so many plain names that a likeness to one of them means nothing.
bool is_system_library(std::string_view path);
/// An object that a driver adds to every link.
bool is_start_up_file(std::string_view path);
enum class Vendor : uint8_t { none, gcc, llvm, nvidia };
/// Whose OpenMP or OpenACC runtime a library is, by its soname.
Vendor parallel_runtime_vendor(std::string_view soname);
/// A library that only redirects other libraries' symbols, and so is never the answer.
bool is_interposer(std::string_view path);

/// The symbols of a library that comes with the GPU driver, which login nodes lack; empty for other
/// libraries.
std::string_view gpu_driver_symbols(std::string_view path);

/// A program that loads shared objects and supplies symbols to them.
struct HostProgram {
  std::string_view symbols;
  /// Too plain to tell on their own: they count only beside one of `symbols`.
  std::string_view more_symbols;
};
std::span<const HostProgram> host_programs();

}  // namespace accdoctor
