#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

namespace accdoctor {

// The driver's types are declared here, so that the program builds without the CUDA Toolkit.
using Handle = void*;
using DevicePointer = uint64_t;

struct DriverError {
  std::string function;
  int code = 0;
};

/// Null if the driver lacks it.
void* find_driver_function(const char* name);

/// The result of a function of the driver. The arguments must have exactly the types of its parameters.
template <class... Arguments>
int try_driver(const char* name, Arguments... arguments) {
  constexpr int kNotSupported = 801;
  auto* function = reinterpret_cast<int (*)(Arguments...)>(find_driver_function(name));
  return function == nullptr ? kNotSupported : function(arguments...);
}

/// The same, and throws DriverError unless it succeeds.
template <class... Arguments>
void driver(const char* name, Arguments... arguments) {
  if (const int code = try_driver(name, arguments...); code != 0) throw DriverError{name, code};
}

void emit_error(const DriverError& error);

/// Opens libcuda.so.1, and reports it and its GPUs. Returns how many there are.
int start_driver();

/// Makes a GPU the current one while it lives.
class OnGpu {
 public:
  explicit OnGpu(int index);
  OnGpu(const OnGpu&) = delete;
  OnGpu& operator=(const OnGpu&) = delete;
  ~OnGpu();

 private:
  int device_ = 0;
};

}  // namespace accdoctor
