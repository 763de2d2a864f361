#include "toolchains/cuda/cuda.h"

namespace accdoctor {
namespace {

using enum ErrorCause;

constexpr std::string_view kSanitizer =
    "run it under compute-sanitizer, which names the access and, if it is compiled with -lineinfo, the line";

constexpr std::array kCudaErrorRows{
    GpuErrorKind{1, other, "invalid argument|cudaErrorInvalidValue|CUDA_ERROR_INVALID_VALUE", ""},
    GpuErrorKind{kOutOfMemoryError, busy, "out of memory|cudaErrorMemoryAllocation|CUDA_ERROR_OUT_OF_MEMORY",
                 "use less device memory, and see in nvidia-smi whether another process has the GPU"},
    GpuErrorKind{3, machine, "initialization error|cudaErrorInitializationError", kAskTheSite},
    GpuErrorKind{9, other, "invalid configuration argument|cudaErrorInvalidConfiguration",
                 "check the launch's sizes: none may be 0, and a block has at most 1024 threads"},
    GpuErrorKind{
        13, other, "invalid device symbol|cudaErrorInvalidSymbol",
        "pass the __device__ variable itself, not its name or address, and build its file for this GPU"},
    GpuErrorKind{kStubDriverError, machine,
                 "CUDA driver is a stub library|cudaErrorStubLibrary|CUDA_ERROR_STUB_LIBRARY",
                 "take the toolkit's stubs directory off LD_LIBRARY_PATH and the run path"},
    GpuErrorKind{35, machine,
                 "CUDA driver version is insufficient for CUDA runtime version|cudaErrorInsufficientDriver",
                 "build with a CUDA of the driver's major release or older, or run with a newer driver"},
    GpuErrorKind{36, machine,
                 "API call is not supported in the installed CUDA "
                 "driver|cudaErrorCallRequiresNewerDriver|CUDA_ERROR_CALL_REQUIRES_NEWER_DRIVER",
                 "build with a CUDA that is no newer than the driver, or run with a newer driver"},
    GpuErrorKind{kUnavailableError, busy,
                 "CUDA-capable device(s) is/are busy or unavailable|cudaErrorDevicesUnavailable|all "
                 "CUDA-capable devices are busy or unavailable|CUDA_ERROR_DEVICE_UNAVAILABLE",
                 "see in nvidia-smi which process has the GPU; in exclusive mode only one can, and in any "
                 "other the GPU may need a reset"},
    GpuErrorKind{98, no_code, "invalid device function|cudaErrorInvalidDeviceFunction", ""},
    GpuErrorKind{kNoDeviceError, machine,
                 "no CUDA-capable device is detected|cudaErrorNoDevice|CUDA_ERROR_NO_DEVICE",
                 "ask the scheduler for a GPU, and see whether CUDA_VISIBLE_DEVICES hides it"},
    GpuErrorKind{101, other, "invalid device ordinal",
                 "compare the GPU's number with CUDA_VISIBLE_DEVICES, after which the numbers start at 0"},
    GpuErrorKind{200, other,
                 "device kernel image is invalid|cudaErrorInvalidKernelImage|CUDA_ERROR_INVALID_IMAGE",
                 "build it again with a CUDA that is no newer than the driver"},
    GpuErrorKind{
        209, no_code,
        "no kernel image is available for execution on the "
        "device|cudaErrorNoKernelImageForDevice|CUDA_ERROR_NO_BINARY_FOR_GPU|to use NVIDIA Tesla GPU",
        ""},
    GpuErrorKind{214, broken_gpu, "uncorrectable ECC error encountered|cudaErrorECCUncorrectable",
                 kAskTheSite},
    GpuErrorKind{218, other, "a PTX JIT compilation failed|cudaErrorInvalidPtx|CUDA_ERROR_INVALID_PTX",
                 "add machine code for this GPU, so that the driver compiles nothing"},
    GpuErrorKind{220, broken_gpu, "uncorrectable NVLink error detected during the execution", kAskTheSite},
    GpuErrorKind{
        221, machine, "PTX JIT compiler library not found|cudaErrorJitCompilerNotFound",
        "add machine code for this GPU, or make the driver's libnvidia-ptxjitcompiler.so.1 reachable"},
    GpuErrorKind{222, ptx_too_new,
                 "the provided PTX was compiled with an unsupported "
                 "toolchain|cudaErrorUnsupportedPtxVersion|CUDA_ERROR_UNSUPPORTED_PTX_VERSION",
                 ""},
    GpuErrorKind{223, other, "PTX JIT compilation was disabled|cudaErrorJitCompilationDisabled",
                 "unset CUDA_DISABLE_PTX_JIT, or add machine code for this GPU"},
    GpuErrorKind{226, broken_gpu, "Invalid access of peer GPU memory over nvlink or a hardware error",
                 kAskTheSite},
    GpuErrorKind{303, machine,
                 "shared object initialization "
                 "failed|cudaErrorSharedObjectInitFailed|CUDA_ERROR_SHARED_OBJECT_INIT_FAILED",
                 "make the GPU driver's own libraries reachable, in a container too"},
    GpuErrorKind{304, machine, "OS call failed or operation not supported on this OS", kAskTheSite},
    GpuErrorKind{500, no_code, "named symbol not found|cudaErrorSymbolNotFound", ""},
    GpuErrorKind{
        700, kernel_fault,
        "an illegal memory access was encountered|cudaErrorIllegalAddress|CUDA_ERROR_ILLEGAL_ADDRESS",
        kSanitizer},
    GpuErrorKind{701, other, "too many resources requested for launch|cudaErrorLaunchOutOfResources",
                 "launch fewer threads a block, or limit the kernel's registers"},
    GpuErrorKind{702, kernel_fault, "the launch timed out and was terminated|cudaErrorLaunchTimeout",
                 "use a GPU that drives no display, or shorter kernels"},
    GpuErrorKind{710, kernel_fault, "device-side assert triggered|cudaErrorAssert",
                 "read the assertion's own message, in the program's output"},
    GpuErrorKind{714, kernel_fault, "hardware stack error|cudaErrorHardwareStackError", kSanitizer},
    GpuErrorKind{715, kernel_fault, "an illegal instruction was encountered|cudaErrorIllegalInstruction",
                 kSanitizer},
    GpuErrorKind{716, kernel_fault, "misaligned address|cudaErrorMisalignedAddress", kSanitizer},
    GpuErrorKind{717, kernel_fault, "operation not supported on global/shared address space", kSanitizer},
    GpuErrorKind{718, kernel_fault, "invalid program counter|cudaErrorInvalidPc", kSanitizer},
    GpuErrorKind{719, kernel_fault,
                 "unspecified launch failure|cudaErrorLaunchFailure|CUDA_ERROR_LAUNCH_FAILED", kSanitizer},
    GpuErrorKind{721, kernel_fault, "tensor memory not completely freed", ""},
    GpuErrorKind{802, machine,
                 "system not yet initialized|cudaErrorSystemNotReady|CUDA_ERROR_SYSTEM_NOT_READY",
                 "have the site's administrators start nvidia-fabricmanager on this node"},
    GpuErrorKind{803, machine,
                 "system has unsupported display driver / cuda driver "
                 "combination|cudaErrorSystemDriverMismatch|CUDA_ERROR_SYSTEM_DRIVER_MISMATCH",
                 "libcuda and the kernel module differ: take other copies off LD_LIBRARY_PATH, or reboot"},
    GpuErrorKind{804, machine,
                 "forward compatibility was attempted on non supported "
                 "HW|cudaErrorCompatNotSupportedOnDevice|CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE",
                 "take CUDA's compat directory off LD_LIBRARY_PATH"},
    GpuErrorKind{805, machine,
                 "MPS client failed to connect to the MPS control daemon or the MPS "
                 "server|cudaErrorMpsConnectionFailed|CUDA_ERROR_MPS_CONNECTION_FAILED",
                 "start nvidia-cuda-mps-control on this node, or correct CUDA_MPS_PIPE_DIRECTORY"},
    GpuErrorKind{999, machine, "unknown error|cudaErrorUnknown|CUDA_ERROR_UNKNOWN", kAskTheSite},
};

}  // namespace

constinit const std::span<const GpuErrorKind> kCudaErrors = kCudaErrorRows;

}  // namespace accdoctor
