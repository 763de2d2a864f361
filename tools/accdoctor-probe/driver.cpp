#include "driver.h"

#include <array>
#include <climits>
#include <cstdlib>

#include <dlfcn.h>
#include <unistd.h>

#include "events.h"

namespace accdoctor {
namespace {

enum Attribute : uint8_t { kComputeMode = 20, kMajor = 75, kMinor = 76 };

void* library = nullptr;

/// The file's real name has the driver's release.
std::string library_path() {
  Dl_info place{};
  std::array<char, PATH_MAX> path{};
  const bool found = dladdr(find_driver_function("cuInit"), &place) != 0;
  return found ? text(realpath(place.dli_fname, path.data())) : "";
}

void describe(int index) {
  int device = 0;
  driver("cuDeviceGet", &device, index);
  std::array<char, 256> name{};
  driver("cuDeviceGetName", name.data(), static_cast<int>(name.size() - 1), device);
  int major = 0;
  int minor = 0;
  driver("cuDeviceGetAttribute", &major, int{kMajor}, device);
  driver("cuDeviceGetAttribute", &minor, int{kMinor}, device);
  size_t memory = 0;
  driver("cuDeviceTotalMem_v2", &memory, device);
  emit({"device", std::to_string(index), name.data(), std::to_string((major * 10) + minor),
        std::to_string(memory)});
}

}  // namespace

void* find_driver_function(const char* name) { return dlsym(library, name); }

void emit_error(const DriverError& error) { emit({"error", error.function, std::to_string(error.code)}); }

int start_driver() {
  library = dlopen("libcuda.so.1", RTLD_NOW);
  if (library == nullptr) {
    emit({"no-driver", text(dlerror())});
    return 0;
  }
  int version = 0;
  try_driver("cuDriverGetVersion", &version);
  emit({"driver", std::to_string(version), library_path()});
  driver("cuInit", 0U);
  int count = 0;
  driver("cuDeviceGetCount", &count);
  for (int index = 0; index < count; ++index) {
    try {
      describe(index);
    } catch (const DriverError&) {
      // The error shows again when that GPU is used, and the others are still to be listed.
      emit({"device", std::to_string(index), "unknown GPU", "0", "0"});
    }
  }
  return count;
}

OnGpu::OnGpu(int index) {
  driver("cuDeviceGet", &device_, index);
  int mode = 0;
  try_driver("cuDeviceGetAttribute", &mode, int{kComputeMode}, device_);
  // In exclusive mode the ranks on one node must take turns. In the default mode a GPU is busy only if it is
  // broken.
  if (mode != 0) emit({"exclusive"});
  constexpr int kBusy = 46;
  constexpr useconds_t kPause = 100'000;
  const int64_t most_tries =
      mode == 0 ? 0 : 10 * std::strtol(text(std::getenv("ACCDOCTOR_PATIENCE")).c_str(), nullptr, 10);
  Handle context = nullptr;
  int code = try_driver("cuDevicePrimaryCtxRetain", &context, device_);
  for (int tries = 0; code == kBusy && tries < most_tries; ++tries) {
    usleep(kPause);
    code = try_driver("cuDevicePrimaryCtxRetain", &context, device_);
  }
  if (code != 0) throw DriverError{"cuDevicePrimaryCtxRetain", code};
  driver("cuCtxSetCurrent", context);
}

OnGpu::~OnGpu() { try_driver("cuDevicePrimaryCtxRelease", device_); }

}  // namespace accdoctor
