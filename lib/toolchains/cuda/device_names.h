#pragma once

#include <cstdint>
#include <string_view>

namespace accdoctor {

/// The GPU driver supplies these when it loads an image: vprintf, malloc and the like.
bool is_device_builtin(std::string_view symbol);
/// libcudadevrt defines these: kernel launches and CUDA calls made in device code.
bool is_device_runtime_symbol(std::string_view symbol);
/// NVHPC's driver adds device libraries of its own for these.
bool is_nvhpc_device_symbol(std::string_view symbol);

/// One of libm's, for double or for float.
bool is_maths_function(std::string_view symbol);

/// An API that has no device version, so that no directive can make it callable in a kernel.
struct HostOnlyApi {
  std::string_view symbols;
  std::string_view title;
  std::string_view advice;
  std::string_view c_example;
  std::string_view alternative;
};
const HostOnlyApi* host_only_api(std::string_view symbol);

/// nvfortran pools a module's device variables as _MODULE_16 or _17.
inline constexpr std::string_view kModuleDataSymbols = "_[a-z]*_1[67]";

}  // namespace accdoctor
