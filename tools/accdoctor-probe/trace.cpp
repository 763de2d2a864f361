// libaccdoctor-trace.so, which reports what a user's process does on the GPU. The GPU driver loads it through
// CUDA_INJECTION64_PATH, and an OpenACC runtime through ACC_PROFLIB.
#include <atomic>
#include <cstdlib>
#include <mutex>
#include <set>
#include <string>
#include <string_view>

#include <dlfcn.h>
#include <unistd.h>

#include "events.h"

namespace accdoctor {
namespace {

/// How CUpti_CallbackData starts, in every release.
struct ApiCall {
  int site;
  const char* function;
  const void* parameters;
  const int* result;
  const char* kernel;
};

/// How the OpenACC specification's acc_prof_info starts.
struct Region {
  int event;
  int valid_bytes;
  int version;
  int device_type;
};

constexpr int kApiExit = 1;
constexpr int kDriverApi = 1;
constexpr int kRuntimeApi = 2;
// At a region's start libgomp has not yet decided where it runs.
constexpr int kComputeConstructEnd = 17;
constexpr int kHostDevice = 2;

struct State {
  std::mutex mutex;
  std::set<std::string, std::less<>> kernels;
  std::set<std::string> captured;
  std::set<std::pair<std::string, int>> errors;
  const std::string* last_kernel = nullptr;

  pid_t process = 0;
  // Found early: a dlopen while the process ends can run constructors a second time.
  int (*synchronize)() = nullptr;
};

/// Never destroyed: callbacks go on while the process ends.
State& state() {
  static auto* const instance = new State;
  return *instance;
}

bool is_launch(std::string_view function) {
  return function.find("Launch") != std::string_view::npos && function.find("Host") == std::string_view::npos;
}

bool returns_status(std::string_view function) {
  if (function.starts_with("__")) return is_launch(function);
  return !function.starts_with("cudaGetError") && !function.starts_with("cudaCreateChannelDesc");
}

void note_launch(State& known, std::string_view kernel) {
  auto found = known.kernels.find(kernel);
  if (found == known.kernels.end()) {
    found = known.kernels.emplace(kernel).first;
    emit({"launch", *found});
  }
  known.last_kernel = &*found;
}

/// Reports each kernel and each kind of error once, so that a long run costs no disk.
void on_api_call(void* /*user*/, int /*domain*/, unsigned /*id*/, const ApiCall* call) {
  if (call->site != kApiExit || call->result == nullptr || !returns_status(call->function)) return;
  const std::string_view function = call->function;
  // A kernel that is captured into a graph runs only if a graph is launched.
  thread_local bool is_capturing = false;
  if (function.find("EndCapture") != std::string_view::npos) is_capturing = false;
  if (function.find("BeginCapture") != std::string_view::npos && *call->result == 0) is_capturing = true;
  const bool launches = is_launch(function);
  if (!launches && *call->result == 0) return;
  const bool names_kernel = launches && function.find("Graph") == std::string_view::npos;
  const std::string_view kernel = names_kernel && call->kernel != nullptr ? call->kernel : "";
  State& known = state();
  const std::scoped_lock lock(known.mutex);
  if (*call->result != 0) {
    if (!known.errors.emplace(call->function, *call->result).second) return;
    emit({launches ? "launch-error" : "error", call->function, std::to_string(*call->result),
          std::string(kernel), known.last_kernel == nullptr ? "" : *known.last_kernel});
    return;
  }
  if (is_capturing) {
    known.captured.emplace(kernel);
    return;
  }
  if (names_kernel || known.captured.empty()) note_launch(known, kernel);
  if (names_kernel) return;
  for (const std::string& captured : known.captured) note_launch(known, captured);
}

template <class... Arguments>
int call_in(void* library, const char* name, Arguments... arguments) {
  auto* function =
      library == nullptr ? nullptr : reinterpret_cast<int (*)(Arguments...)>(dlsym(library, name));
  return function == nullptr ? -1 : function(arguments...);
}

/// A kernel's fault shows only to a program that waits for it.
void wait_for_kernels() {
  if (getpid() != state().process || state().synchronize == nullptr) return;
  const int code = state().synchronize();
  if (code > 0) emit({"error", "cuCtxSynchronize", std::to_string(code)});
}

bool subscribe(const char* path) {
  void* cupti = dlopen(path, RTLD_NOW);
  void* subscriber = nullptr;
  return call_in(cupti, "cuptiSubscribe", &subscriber, &on_api_call, static_cast<void*>(nullptr)) == 0 &&
         call_in(cupti, "cuptiEnableDomain", 1U, subscriber, kDriverApi) == 0 &&
         call_in(cupti, "cuptiEnableDomain", 1U, subscriber, kRuntimeApi) == 0;
}

void on_region(const Region* region, void* /*event*/, void* /*api*/) {
  static std::atomic<bool> was_on_host = false;
  static std::atomic<bool> was_on_device = false;
  const bool on_host = region->device_type == kHostDevice;
  if (!(on_host ? was_on_host : was_on_device).exchange(true)) emit({"region", on_host ? "host" : "device"});
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): the driver's name for it.
extern "C" int InitializeInjection() {
  const char* cupti = std::getenv("ACCDOCTOR_CUPTI");
  emit({"attached", cupti != nullptr && *cupti != '\0' && subscribe(cupti) ? "cupti" : "alone"});
  state().process = getpid();
  if (void* driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD))
    state().synchronize = reinterpret_cast<int (*)()>(dlsym(driver, "cuCtxSynchronize"));
  static_cast<void>(std::atexit(wait_for_kernels));
  return 1;
}

using RegisterCallback = void (*)(int, decltype(&on_region), int);

extern "C" void acc_register_library(RegisterCallback add, void* /*remove*/, void* /*find*/) {
  Dl_info runtime{};
  dladdr(reinterpret_cast<void*>(add), &runtime);
  emit({"runtime", text(runtime.dli_fname), text(std::getenv("ACC_DEVICE_TYPE")),
        text(std::getenv("OMP_TARGET_OFFLOAD"))});
  add(kComputeConstructEnd, on_region, 0);
}

}  // namespace accdoctor
