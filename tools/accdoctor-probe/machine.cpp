#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>
#include <vector>

#include "built_in.h"
#include "driver.h"
#include "events.h"
#include "jobs.h"

namespace accdoctor {
namespace {

constexpr unsigned kThreads = 256;
constexpr size_t kLeastValues = size_t{1} << 20;
// Several times the largest L2 cache, so that the time is that of the memory.
constexpr size_t kMostValues = size_t{1} << 25;
constexpr size_t kChunk = size_t{1} << 18;
constexpr float kFactor = 3;

/// The same well-mixed numbers on every run, in any order.
uint32_t seeded(size_t index) {
  const uint64_t mixed = (index + 1) * 0x9E3779B97F4A7C15;
  return static_cast<uint32_t>(((mixed ^ (mixed >> 32)) * 0xD6E8FEB86659FD93) >> 32);
}

// Whole numbers below 2^16 keep every sum exact, with or without a fused multiply-add.
float x_at(size_t index) { return static_cast<float>(seeded(index) >> 16); }
float y_at(size_t index) { return static_cast<float>(seeded(index) & 0xFFFF); }

class DeviceArray {
 public:
  explicit DeviceArray(size_t bytes) { driver("cuMemAlloc_v2", &address, bytes); }
  DeviceArray(const DeviceArray&) = delete;
  DeviceArray& operator=(const DeviceArray&) = delete;
  ~DeviceArray() { try_driver("cuMemFree_v2", address); }

  DevicePointer address = 0;
};

Handle find_kernel(Handle module, const char* name) {
  Handle kernel = nullptr;
  driver("cuModuleGetFunction", &kernel, module, name);
  return kernel;
}

template <class... Parameters>
void launch(Handle kernel, size_t threads, Parameters... parameters) {
  std::array<void*, sizeof...(Parameters)> addresses{&parameters...};
  driver("cuLaunchKernel", kernel, static_cast<unsigned>(threads / kThreads), 1U, 1U, kThreads, 1U, 1U, 0U,
         Handle{}, addresses.data(), static_cast<void**>(nullptr));
}

/// Whole gigabytes a second, at the best of several tries: another process may have the GPU for a while.
template <class Work>
std::string bandwidth(size_t bytes, const Work& work) {
  constexpr int kTries = 5;
  constexpr int kRepeats = 4;
  Handle start = nullptr;
  Handle end = nullptr;
  driver("cuEventCreate", &start, 0U);
  driver("cuEventCreate", &end, 0U);
  float least = std::numeric_limits<float>::max();
  for (int i = 0; i < kTries; ++i) {
    driver("cuEventRecord", start, Handle{});
    for (int j = 0; j < kRepeats; ++j) work();
    driver("cuEventRecord", end, Handle{});
    driver("cuEventSynchronize", end);
    float milliseconds = 0;
    driver("cuEventElapsedTime", &milliseconds, start, end);
    least = std::min(least, milliseconds);
  }
  return std::to_string(least > 0 ? static_cast<uint64_t>(static_cast<double>(bytes * kRepeats) / least / 1e6)
                                  : 0);
}

void fill(const DeviceArray& array, size_t count, float (*value_at)(size_t)) {
  std::vector<float> chunk(kChunk);
  for (size_t start = 0; start < count; start += kChunk) {
    for (size_t i = 0; i < kChunk; ++i) chunk[i] = value_at(start + i);
    driver("cuMemcpyHtoD_v2", array.address + (start * sizeof(float)), chunk.data(), kChunk * sizeof(float));
  }
}

/// Leaves most of the free memory to whoever else uses the GPU.
size_t saxpy_size() {
  size_t free = 0;
  size_t total = 0;
  driver("cuMemGetInfo_v2", &free, &total);
  size_t count = kMostValues;
  while (count > kLeastValues && count * 2 * sizeof(float) > free / 4) count /= 2;
  return count;
}

void test_saxpy(Handle module) {
  const size_t count = saxpy_size();
  const size_t bytes = count * sizeof(float);
  const DeviceArray x(bytes);
  const DeviceArray y(bytes);
  fill(x, count, x_at);
  fill(y, count, y_at);
  Handle kernel = find_kernel(module, "saxpy");
  const auto saxpy = [&] { launch(kernel, count / 4, kFactor, x.address, y.address); };
  saxpy();
  driver("cuCtxSynchronize");
  size_t wrong = 0;
  std::vector<float> chunk(kChunk);
  for (size_t start = 0; start < count; start += kChunk) {
    driver("cuMemcpyDtoH_v2", chunk.data(), y.address + (start * sizeof(float)), kChunk * sizeof(float));
    for (size_t i = 0; i < kChunk; ++i)
      wrong += chunk[i] == (kFactor * x_at(start + i)) + y_at(start + i) ? 0 : 1;
  }
  emit(
      {"saxpy", std::to_string(count), std::to_string(wrong), bandwidth(3 * bytes, saxpy),
       bandwidth(2 * bytes, [&] { driver("cuMemcpyDtoDAsync_v2", y.address, x.address, bytes, Handle{}); })});
}

void test_sort(Handle module) {
  std::vector<uint32_t> expected(kLeastValues);
  for (size_t i = 0; i < expected.size(); ++i) expected[i] = seeded(i);
  const size_t bytes = expected.size() * sizeof(uint32_t);
  const DeviceArray keys(bytes);
  driver("cuMemcpyHtoD_v2", keys.address, expected.data(), bytes);
  Handle kernel = find_kernel(module, "sort_step");
  for (unsigned run = 2; run <= expected.size(); run *= 2) {
    for (unsigned distance = run / 2; distance > 0; distance /= 2)
      launch(kernel, expected.size(), keys.address, run, distance);
  }
  std::ranges::sort(expected);
  driver("cuCtxSynchronize");
  std::vector<uint32_t> sorted(expected.size());
  driver("cuMemcpyDtoH_v2", sorted.data(), keys.address, bytes);
  size_t wrong = 0;
  for (size_t i = 0; i < sorted.size(); ++i) wrong += sorted[i] == expected[i] ? 0 : 1;
  emit({"sort", std::to_string(sorted.size()), std::to_string(wrong)});
}

}  // namespace

void test_gpu() {
  Handle module = nullptr;
  Handle kernel = nullptr;
  // A driver that loads lazily refuses the code only when a kernel is asked for.
  if (try_driver("cuModuleLoadData", &module, built_in_fatbin()) != 0 ||
      try_driver("cuModuleGetFunction", &kernel, module, "saxpy") != 0) {
    emit({"from-ptx"});
    driver("cuModuleLoadData", &module, built_in_ptx());
  }
  test_saxpy(module);
  test_sort(module);
}

}  // namespace accdoctor
