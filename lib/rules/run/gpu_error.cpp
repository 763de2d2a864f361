#include <fmt/format.h>

#include "rules/run_rules.h"

namespace accdoctor {
namespace {

Finding start(const std::string& file, std::string message) {
  return {.rule = "gpu-error", .fails_at = Stage::none, .message = std::move(message), .files = {file}};
}

void add_fix(Finding& finding, FixKind kind, std::string_view description) {
  if (!description.empty())
    finding.fixes.push_back(
        {.kind = kind, .description = std::string(description), .confidence = Confidence::documented});
}

void name_build_fault(Finding& finding, ErrorCause cause, const std::string& gpu) {
  const std::string target = gpu.empty() ? "this GPU" : gpu;
  if (cause == ErrorCause::no_code) {
    finding.rule = "no-code-for-gpu";
    add_fix(finding, FixKind::compile,
            fmt::format("compile and link its device code, and that of its libraries, for {}", target));
  } else if (cause == ErrorCause::ptx_too_new) {
    finding.rule = "ptx-too-new";
    add_fix(finding, FixKind::compile,
            fmt::format("add machine code for {}, or build with a CUDA that is no newer than the driver",
                        target));
  } else if (cause == ErrorCause::no_offload_image) {
    finding.rule = "no-offload-image";
    add_fix(finding, FixKind::link,
            "link it with the compiler and the offload flags that it was compiled with");
  } else if (cause == ErrorCause::mixed_runtimes) {
    finding.rule = "mixed-runtimes";
    finding.details.emplace_back("GCC's libgomp and NVHPC's runtime are both in the process.");
    add_fix(finding, FixKind::link, "build the library that brings GCC's libgomp with NVHPC too");
  }
}

}  // namespace

Finding explain_gpu_error(const std::string& file, const GpuError& error, const std::string& gpu) {
  const ErrorCause cause = error.cause();
  const bool is_kernels = cause == ErrorCause::kernel_fault;
  Finding finding =
      start(file, fmt::format("{} {}", is_kernels ? "has a kernel that ends in" : "gets", error.describe()));
  if (!error.function.empty()) finding.details.push_back(fmt::format("{} returned it.", error.function));
  if (!error.place.empty())
    finding.details.push_back(fmt::format("The runtime places it at {}.", error.place));
  if (!error.kernel.empty()) finding.symbols.push_back({.name = error.kernel, .on_device = true});
  if (is_kernels) {
    finding.details.push_back(std::string(error.kernel.empty()
                                              ? ""
                                              : "The kernel below was launched last; kernels run behind the "
                                                "host, so an earlier one may be at fault. ") +
                              "The code did reach the GPU.");
    if (error.code == 700)
      finding.details.emplace_back(
          "A host pointer that is handed to a kernel has the same effect as an index out of range.");
  }
  const bool is_machines = cause == ErrorCause::machine || cause == ErrorCause::broken_gpu;
  if (is_machines)
    finding.details.emplace_back("That lies with the machine or the environment, not with the link.");
  if (error.kind != nullptr) {
    const bool is_environments = is_machines || cause == ErrorCause::busy;
    add_fix(finding, is_environments ? FixKind::environment : FixKind::source, error.kind->advice);
  }
  name_build_fault(finding, cause, gpu);
  return finding;
}

Finding explain_crash(const std::string& file, const std::string& signal, bool used_gpu) {
  Finding finding = start(file, "crashes: " + signal);
  finding.details.emplace_back(used_gpu ? "The crash is on the host, after the GPU driver had started. Host "
                                          "code that reads a device pointer ends so."
                                        : "No error on the GPU was seen before it.");
  return finding;
}

Finding explain_hang(const std::string& file, size_t seconds, const std::string& last_kernel) {
  Finding finding =
      start(file, fmt::format("did not end within {}, and was stopped", counted(seconds, "second")));
  finding.details.emplace_back("It hangs, or needs more time.");
  if (!last_kernel.empty()) {
    finding.details.emplace_back("The kernel below is the last new one that it launched.");
    finding.symbols.push_back({.name = last_kernel, .on_device = true});
  }
  add_fix(finding, FixKind::environment, "if it only needs more time, raise --timeout or give it less work");
  return finding;
}

Finding explain_load_failure(const std::string& file, const std::string& complaint) {
  Finding finding = start(file, "does not load: " + complaint);
  finding.rule =
      complaint.find("undefined symbol") == std::string::npos ? "library-not-found" : "undefined-symbol";
  finding.fails_at = Stage::load;
  return finding;
}

}  // namespace accdoctor
