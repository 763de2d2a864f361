#include "toolchains/cuda/device_names.h"

#include "support/text.h"

namespace accdoctor {
namespace {

constexpr std::string_view kCallFromHost =
    "move the call out of the kernel: make it on the host, and give it device pointers (in OpenACC, under "
    "host_data use_device)";
constexpr std::string_view kHostData =
    "#pragma acc host_data use_device(x)\n{ /* the library call, with x */ }";

constexpr std::array kHostOnly{
    HostOnlyApi{"acc_malloc acc_free acc_malloc_ acc_free_", "OpenACC's allocator",
                "allocate on the host, before the region, and pass the pointer in with deviceptr",
                "float* work = (float*)acc_malloc(bytes);\n#pragma acc parallel loop deviceptr(work)",
                "call malloc and free in the device code; NV_ACC_CUDA_HEAPSIZE sets the size of their heap"},
    HostOnlyApi{
        "acc_copy* acc_create* acc_delete* acc_update_* acc_memcpy_* acc_get_* acc_set_* acc_wait* acc_init "
        "acc_shutdown acc_*map_data acc_deviceptr acc_hostptr acc_is_present acc_present* acc_??tach*",
        "any OpenACC routine but acc_on_device", "move the call out of the compute region", "", ""},
    HostOnlyApi{"npp[is][A-Z]* nppGet* nppSet*", "NPP", kCallFromHost, kHostData, ""},
    HostOnlyApi{"cublas[A-Z]* cublas[sdczi]*_ __pgi_cublas*", "cuBLAS", kCallFromHost, kHostData, ""},
    HostOnlyApi{"cufft[A-Z]*", "cuFFT", kCallFromHost, kHostData, ""},
    HostOnlyApi{"cusolver[A-Z]*", "cuSOLVER", kCallFromHost, kHostData, ""},
    HostOnlyApi{"cusparse[A-Z]*", "cuSPARSE", kCallFromHost, kHostData, ""},
    HostOnlyApi{"curand[A-Z]*", "the host API of cuRAND", kCallFromHost, kHostData,
                "use cuRAND's device API, in curand_kernel.h"},
    HostOnlyApi{"cudnn[A-Z]* nccl[A-Z]* cutensor[A-Z]*", "this CUDA library", kCallFromHost, kHostData, ""},
    HostOnlyApi{"MPI_* mpi_*_", "MPI", kCallFromHost, kHostData, ""},
};

}  // namespace

bool is_device_builtin(std::string_view symbol) {
  return matches(
      "vprintf vfprintf malloc free __assertfail __profile __cuda_syscall* cnp[A-Z]* __UFT* __UDT* .nv.*",
      symbol);
}

bool is_device_runtime_symbol(std::string_view symbol) { return matches("__cudaCDP* cuda[A-Z]*", symbol); }

bool is_nvhpc_device_symbol(std::string_view symbol) {
  return matches("__pgi* __hxd* __nv* __kmpc_* pgf90* pghpf* omp_* acc_on_device*", symbol);
}

bool is_maths_function(std::string_view symbol) {
  constexpr std::string_view kFunctions =
      "sin cos tan asin acos atan atan2 sinh cosh tanh asinh acosh atanh sincos exp exp2 exp10 expm1 log "
      "log2 log10 log1p pow sqrt cbrt hypot erf erfc tgamma lgamma fmod remainder fmin fmax fma floor ceil "
      "trunc round lround llround rint lrint nearbyint frexp ldexp scalbn modf j[01n] y[01n] cabs carg cexp "
      "clog cpow csqrt csin ccos";
  return matches(kFunctions, symbol) ||
         (symbol.ends_with('f') && matches(kFunctions, symbol.substr(0, symbol.size() - 1)));
}

const HostOnlyApi* host_only_api(std::string_view symbol) {
  for (const HostOnlyApi& api : kHostOnly) {
    if (matches(api.symbols, symbol)) return &api;
  }
  return nullptr;
}

}  // namespace accdoctor
