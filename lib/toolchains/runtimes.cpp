#include "toolchains/runtimes.h"

#include <algorithm>
#include <array>

#include "support/text.h"

namespace accdoctor {
namespace {

using enum RuntimeId;
using enum Supplier;

// Spelled out, since scientific codes have many routines of their own that start with acc_ or omp_.
constexpr std::string_view kOpenAccApi =
    "acc_get_* acc_set_* acc_init acc_init_* acc_shutdown* acc_async_* acc_wait* acc_on_device* acc_malloc* "
    "acc_free* acc_copyin* acc_copyout* acc_create* acc_delete* acc_update_device* acc_update_self* "
    "acc_present* "
    "acc_pcopy* acc_pcreate* acc_map_data* acc_unmap_data* acc_deviceptr* acc_hostptr* acc_is_present* "
    "acc_memcpy_* "
    "acc_attach* acc_detach* acc_prof_* acc_clear_freelists* acc_bytes* openacc_";
constexpr std::string_view kOpenMpApi =
    "omp_get_* omp_set_* omp_in_* omp_is_* omp_init_* omp_destroy_* omp_unset_* omp_test_* omp_target_* "
    "omp_alloc* "
    "omp_aligned_* omp_calloc* omp_realloc* omp_free* omp_pause_* omp_display_* omp_capture_* omp_fulfill_*";
constexpr std::string_view kAccLibraries = "acchost accapi accg* accn* accdev* acccuda";

// The first row that matches wins, so narrow families stand before wide ones.
constexpr std::array kRuntimes{
    Runtime{nvhpc_offload_support, nvhpc_driver, "offload",
            "__pgi_uacc_cuda_load_*_module __pgi_uacc_register_static __pgi_mcudaRegister* __acc_compiled",
            "", kAccLibraries, "-acc", "-acc -ta=tesla"},
    Runtime{nvhpc_multicore, nvhpc_driver, "multicore OpenACC",
            "__pgi_uacc_multicore* __pgi_uacc_set_link_multicore", "", kAccLibraries, "-acc=multicore",
            "-ta=multicore"},
    Runtime{nvhpc_openmp_registration, nvhpc_driver, "OpenMP offload",
            "__nv_mcudaRegister* __pgi_uacc_set_link_mp", "", kAccLibraries, "-mp=gpu", "-mp"},
    Runtime{nvhpc_openacc, nvhpc_driver, "OpenACC", "__pgi_uacc_* pgf90_acc_* __pgi_kmpc_*", kOpenAccApi,
            kAccLibraries, "-acc", "-acc -ta=tesla"},
    Runtime{nvhpc_openmp_offload, nvhpc_driver, "OpenMP offload", "__hxRegister* __nvomp_*", "", "nvomp",
            "-mp=gpu", "-mp"},
    Runtime{nvhpc_openmp, nvhpc_driver, "OpenMP", "_mp_*", "__kmpc_* omp_*", "nvomp pgmp pgkomp", "-mp",
            "-mp"},
    Runtime{nvhpc_cuda, nvhpc_driver, "CUDA", "Mcuda_compiled __pgi_cuda_register_* __pgi_cudafor_*", "",
            "cudanvhpc cudapgi cudafor", "-cuda", "-Mcuda"},
    Runtime{nvhpc_cuda_fortran, nvhpc_driver, "CUDA Fortran",
            "__pgiLaunchKernel* __pgi_ucuda_* pgf90_dev_* pgf90_man_* pgf90_pinned_* __pgi_m[nx]v* "
            "__pgi_sum* __pgf90_cuda*",
            "cuda[a-z]*_", "cudafor cudafor[0-9_]*", "-cuda", "-Mcuda"},
    Runtime{nvhpc_cublas_wrappers, nvhpc_driver, "cuBLAS Fortran", "__pgi_cublas* __pgi_dev_cublas*", "",
            "cudaforwrap*", "-cuda -cudalib=cublas", "-Mcuda -Mcudalib=cublas"},
    Runtime{nvhpc_managed, nvhpc_driver, "managed-memory",
            "malloc_managed calloc_managed realloc_managed free_managed posix_memalign_managed", "",
            "nvhpcman pgiman", "-acc -gpu=mem:managed", "-acc -ta=tesla:managed"},
    Runtime{nvhpc_pinned, nvhpc_driver, "pinned-memory",
            "malloc_pinned calloc_pinned free_pinned __pgi_pinned_*", "", kAccLibraries,
            "-acc -gpu=mem:separate:pinnedalloc", "-acc -ta=tesla:pinned"},
    Runtime{
        nvhpc_fortran, nvhpc_driver, "Fortran",
        "pgf90io_* pghpfio_* pgf90_* pghpf_* f90_compiled __io_environ __io_set_arg? __pgio_* __get_size_of "
        "iso_c_binding_ _iso_c_binding_*_ pgi_acc_common_* _pgi_acc_common_*_ nvf_acc_common_* "
        "_nvf_acc_common_*_",
        "fio_* ftn_* flush_ getarg_ iargc_ getenv_ getcwd_ hostnm_ system_ etime_ dtime_ fdate_ erf_",
        "nvf pgf90* pgftnrtl", "", ""},
    Runtime{nvhpc_support, nvhpc_driver, "C",
            "__c_mcopy[0-9]* __c_mset[0-9]* __c_mzero[0-9]* __nv_init_env __daz __flushz __abort_init "
            "__ctrl_init "
            "__pgi_abort_init __pgi_ctrl_init __builtin__pgi_* __mth_i_* __[fpr][sdcz]_*_[0-9]* "
            "__[fg][sv][sdz]_*",
            "__c_m* __sync_* __[fp][sdz]_*", "nvc pgc nvcpumath* pgmath nvhpcatm pgatm nsnvc nspgc", "", ""},
    Runtime{gcc_openacc, gcc_flag, "GCC's OpenACC runtime", "GOACC_*", kOpenAccApi, "gomp", "-fopenacc", ""},
    Runtime{gcc_openmp, gcc_flag, "GCC's OpenMP runtime",
            "GOMP_* __offload_func_table __offload_funcs_end __offload_var_table __offload_vars_end",
            kOpenMpApi, "gomp", "-fopenmp", ""},
    Runtime{address_sanitizer, gcc_flag, "AddressSanitizer", "__asan_*", "", "asan", "-fsanitize=address",
            ""},
    Runtime{undefined_sanitizer, gcc_flag, "UndefinedBehaviorSanitizer", "__ubsan_*", "", "ubsan",
            "-fsanitize=undefined", ""},
    Runtime{gcov, gcc_flag, "GCC's coverage runtime", "__gcov_*", "", "gcov", "--coverage", ""},
    Runtime{llvm_openmp, library, "LLVM's OpenMP runtime", "", "__kmpc_*", "omp iomp5", "-mp", "-mp"},
    Runtime{llvm_offload, library, "LLVM's offload runtime", "__tgt_*", "", "omptarget", "", ""},
    Runtime{gfortran, library, "gfortran's runtime", "_gfortran_*", "", "gfortran", "", ""},
    Runtime{flang, library, "Flang's runtime", "_FortranA*", "", "FortranRuntime FortranDecimal flang_rt*",
            "", ""},
    Runtime{cxx, library, "the C++ runtime",
            "__gxx_personality_v0 __cxa_guard_* __cxa_*_catch __cxa_*throw* __cxa_*_exception* "
            "__cxa_pure_virtual "
            "__cxa_bad_* __dynamic_cast _Zn[wa]m* _Zd[la]Pv* _ZT[VI]N10__cxxabiv1*",
            "_ZSt* _ZNS[tsaiod]* _ZNKS[tsaiod]* _ZT[VIT]S[tsaiod]* _ZT[VIT]NSt*", "stdc++", "-c++libs",
            "-pgc++libs"},
    Runtime{cuda_device_runtime, library, "the CUDA device runtime", "__fatbinwrap_*_cuda_device_runtime_*",
            "", "cudadevrt", "-cuda", "-Mcuda"},
    Runtime{
        cudart, library, "the CUDA runtime",
        "__cudaRegister[!L]* __cudaUnregister* __cudaP* __cudaInitModule __cudaGetKernel __cudaLaunchKernel*",
        "cuda[A-Z]*", "cudart cudart_static", "-cuda", "-Mcuda"},
    Runtime{cuda_driver, toolkit_library, "the CUDA driver library", "",
            "cuInit cuCtx[A-Z]* cuDevice[A-Z]* cuMem[A-Zcs]* cuModule[A-Z]* cuLaunchKernel* cuStream[A-Z]* "
            "cuGetError*",
            "cuda", "", ""},
    Runtime{cublas, toolkit_library, "cuBLAS", "", "cublas[A-Z]*", "cublas cublasLt cublas*_static",
            "-cudalib=cublas", "-Mcudalib=cublas"},
    Runtime{cufft, toolkit_library, "cuFFT", "", "cufft[A-Z]*", "cufft cufft_static*", "-cudalib=cufft",
            "-Mcudalib=cufft"},
    Runtime{curand, toolkit_library, "cuRAND", "", "curand[A-Z]*", "curand curand_static", "-cudalib=curand",
            "-Mcudalib=curand"},
    Runtime{cusolver, toolkit_library, "cuSOLVER", "", "cusolver[A-Z]*",
            "cusolver cusolverMg cusolver_static", "-cudalib=cusolver", "-Mcudalib=cusolver"},
    Runtime{cusparse, toolkit_library, "cuSPARSE", "", "cusparse[A-Z]*", "cusparse cusparse_static",
            "-cudalib=cusparse", "-Mcudalib=cusparse"},
    Runtime{nvtx, toolkit_library, "NVTX", "", "nvtxRange* nvtxMark* nvtxName*", "nvToolsExt nvtx3interop",
            "", ""},
};

constexpr std::array kHostPrograms{
    HostProgram{"Py[A-Z_]* _Py[A-Z_]*", ""},
    HostProgram{
        "Rf_* R_* Rprintf REprintf",
        "[A-Z][A-Z]* Rvprintf REvprintf unif_rand norm_rand exp_rand [GP][eu]tRNGstate S_*alloc vmax?et"},
    HostProgram{"mex[A-Z]* mx[A-Z]*", ""},
    HostProgram{"jl_* ijl_*", ""},
    HostProgram{"lua_* luaL_*", ""},
};

}  // namespace

std::span<const Runtime> all_runtimes() { return kRuntimes; }

const Runtime& runtime(RuntimeId id) { return *std::ranges::find(kRuntimes, id, &Runtime::id); }

const Runtime* runtime_of(std::string_view symbol, bool nvhpc) {
  // gfortran's module procedures start with two underscores too, and belong to the user.
  if (matches("__*_MOD_*", symbol)) return nullptr;
  for (const Runtime& row : kRuntimes) {
    if (matches(row.symbols, symbol)) return &row;
  }
  for (const Runtime& row : kRuntimes) {
    if ((nvhpc || row.supplier != nvhpc_driver) && matches(row.shared_symbols, symbol)) return &row;
  }
  return nullptr;
}

std::string_view library_stem(std::string_view path) {
  path.remove_prefix(path.rfind('/') + 1);
  if (path.starts_with("lib")) path.remove_prefix(3);
  return path.substr(0, path.ends_with(".a") ? path.size() - 2 : path.find(".so"));
}

bool is_library_of(const Runtime& runtime, std::string_view path) {
  return matches(runtime.libraries, library_stem(path));
}

bool is_compiler_library(std::string_view path) {
  return is_system_library(path) || matches("cudadevice numa", library_stem(path)) ||
         std::ranges::any_of(kRuntimes, [&](const Runtime& row) { return is_library_of(row, path); });
}

bool is_system_library(std::string_view path) {
  return matches(
      "c c_nonshared m m-2.* mvec dl rt pthread util ld-linux* ld64 gcc gcc_s gcc_eh atomic stdc++ gfortran "
      "quadmath",
      library_stem(path));
}

bool is_start_up_file(std::string_view path) {
  return matches("crt[1in].o ?crt1.o crtbegin*.o crtend*.o crtoffload*.o f90main.o",
                 path.substr(path.rfind('/') + 1));
}

Vendor parallel_runtime_vendor(std::string_view soname) {
  // Python's wheels add a hash to the name of each library that they bring.
  if (matches("gomp gomp-*", library_stem(soname))) return Vendor::gcc;
  if (matches("omp omp-* iomp5 iomp5-*", library_stem(soname))) return Vendor::llvm;
  return is_library_of(runtime(nvhpc_openmp), soname) || is_library_of(runtime(nvhpc_openacc), soname)
             ? Vendor::nvidia
             : Vendor::none;
}

bool is_interposer(std::string_view path) {
  return matches(
      "[atl]san* ubsan hwasan nvblas cufftw c_malloc_debug mcheck memusage* pcprofile supc++ fakeroot* "
      "*tcmalloc* jemalloc* ompitrace",
      library_stem(path));
}

std::string_view gpu_driver_symbols(std::string_view path) {
  if (library_stem(path) == "cuda") return "cu[A-Z]* cudbg*";
  return library_stem(path) == "nvidia-ml" ? "nvml*" : "";
}

std::span<const HostProgram> host_programs() { return kHostPrograms; }

}  // namespace accdoctor
