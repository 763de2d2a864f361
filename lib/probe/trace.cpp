#include "probe/trace.h"

#include <algorithm>

#include "support/lists.h"
#include "support/system.h"
#include "toolchain/installations.h"

namespace accdoctor {
namespace {

/// By its bare name last, for the loader to find.
Words cupti_candidates(const std::string& given) {
  if (!given.empty()) return given == "none" ? Words{} : Words{real_path(given)};
  Words folders = cuda_library_folders();
  append(folders, nvhpc_library_folders(this_machine()));
  Words candidates;
  for (const std::string& folder : folders) {
    for (const char* place : {".", "../extras/CUPTI/lib64", "../../../extras/CUPTI/lib64"}) {
      for (const std::string& path :
           list_folder(in_folder(folder, place), "libcupti.so.[0-9][0-9] libcupti.so"))
        add_unique(candidates, real_path(path));
    }
  }
  for (const std::string& folder : split(environment_variable("LD_LIBRARY_PATH"), ':')) {
    for (const std::string& path : list_folder(folder, "libcupti.so*"))
      add_unique(candidates, real_path(path));
  }
  candidates.emplace_back("libcupti.so");
  return candidates;
}

bool is_launch(const GpuError& error) { return error.function.find("Launch") != std::string::npos; }

bool is_fatal(const GpuError& error) {
  const ErrorCause cause = error.cause();
  // A library may try an image that does not fit, and then another. A launch has no second try.
  return cause == ErrorCause::kernel_fault ||
         (is_launch(error) && (cause == ErrorCause::no_code || cause == ErrorCause::ptx_too_new));
}

/// What healthy programs get all the time: no context yet, not ready, enabled already, shutting down.
bool is_routine(const GpuError& error) {
  constexpr std::array kCodes{4, 201, 600, 704, 705, 709, 712, 713};
  return contains(kCodes, error.code) || matches(
                                             "cuGetProcAddress* cuGetExportTable cu*GetAttribute* "
                                             "cu*PointerGet* cu*GetLastError cu*PeekAtLastError",
                                             error.function);
}

void read_error(const Event& event, Trace& trace) {
  GpuError error = gpu_error_of(static_cast<int>(event.number(2)), event.field(1));
  error.kernel = event.field(error.cause() == ErrorCause::kernel_fault ? 4 : 3);
  if (is_fatal(error)) {
    // The runtime's call, which the user wrote, returns after the driver's inside it.
    const bool is_outer = trace.fatal && trace.fatal->code == error.code &&
                          !trace.fatal->function.starts_with("cuda") && error.function.starts_with("cuda");
    if (!trace.fatal || is_outer) trace.fatal = error;
  } else if (!is_routine(error) || error.cause() == ErrorCause::no_code ||
             error.cause() == ErrorCause::ptx_too_new) {
    if (!error.function.starts_with("cuGetProc") && (!trace.suspect || !is_launch(*trace.suspect)))
      trace.suspect = error;
  }
}

void read_events(Trace& trace) {
  for (const Event& event : trace.child.events) {
    if (event.kind() == "launch")
      add_unique(trace.kernels, event.field(1).empty() ? "a graph" : event.field(1));
    if (event.kind() == "error") read_error(event, trace);
    if (event.kind() == "region")
      (event.field(1) == "host" ? trace.regions_on_host : trace.regions_on_device) = true;
    if (event.kind() == "runtime") trace.openacc_runtime = event.field(1);
    if (event.kind() != "attached") continue;
    trace.started_driver = true;
    trace.sees_all &= event.field(1) == "cupti";
  }
  if (!trace.kernels.empty()) trace.witness = "CUPTI";
}

void read_output(Trace& trace, bool has_gomp_trace) {
  Run& run = trace.child.run;
  RunOutput output = read_run_output(run.output, has_gomp_trace);
  run.output = std::move(output.own_text);
  trace.not_loaded = output.not_loaded;
  if (trace.kernels.empty() && !output.kernels.empty()) {
    trace.kernels = output.kernels;
    trace.witness = output.kernels.front().ends_with("_gpu") ? "NV_ACC_NOTIFY" : "GOMP_DEBUG";
  }
  if (output.errors.empty()) return;
  const GpuError& printed = output.errors.front();
  if (trace.fatal) {
    if (printed.code == trace.fatal->code) trace.fatal->place = printed.place;
    return;
  }
  // A program that ends well may have printed the words for any reason, unless nothing could check them.
  const bool is_unchecked =
      !trace.sees_all && printed.cause() != ErrorCause::other && printed.cause() != ErrorCause::busy;
  if (!run.succeeded() || is_unchecked) {
    trace.fatal = printed;
  } else if (!trace.suspect) {
    trace.suspect = printed;
  }
}

}  // namespace

Tracer::Tracer(Children& children) : children_(children), variables_{"NV_ACC_NOTIFY=1", "PGI_ACC_NOTIFY=1"} {
  const std::string library = in_folder(folder_of(children.program()), "libaccdoctor-trace.so");
  if (!is_file(library)) {
    blind_spot_ = "libaccdoctor-trace.so is not beside accdoctor";
    return;
  }
  append(variables_, Words{"CUDA_INJECTION64_PATH=" + library, "ACC_PROFLIB=" + library});
  Words candidates = cupti_candidates(children.settings().cupti);
  // An empty name tries the library without CUPTI.
  candidates.emplace_back();
  for (const std::string& cupti : candidates) {
    Words variables = variables_;
    variables.push_back("ACCDOCTOR_CUPTI=" + cupti);
    const Observed child = children.ask({"devices"}, variables);
    const Event* attached = child.find("attached");
    if (child.find("device") == nullptr || !child.run.succeeded()) continue;
    is_injected_ = attached != nullptr;
    if (!is_injected_ || attached->field(1) == "cupti") {
      variables_ = variables;
      blind_spot_ = is_injected_ ? "" : "the GPU driver does not load libaccdoctor-trace.so";
      return;
    }
  }
  blind_spot_ = "CUPTI, of the CUDA Toolkit, is not here or does not suit this driver (see --cupti)";
}

Trace Tracer::run(const Words& command) {
  // libgomp's trace is long, and so is only the last resort.
  const bool has_gomp_trace = !blind_spot_.empty();
  Words variables = variables_;
  if (has_gomp_trace) variables.emplace_back("GOMP_DEBUG=1");
  Trace trace{.child = children_.run(command, variables), .sees_all = is_injected_};
  read_events(trace);
  read_output(trace, has_gomp_trace);
  return trace;
}

}  // namespace accdoctor
