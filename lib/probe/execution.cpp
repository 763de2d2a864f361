#include "probe/execution.h"

#include <algorithm>

#include <fmt/format.h>

#include "link/loader.h"
#include "probe/machine.h"
#include "rules/run_rules.h"
#include "support/lists.h"
#include "support/system.h"

namespace accdoctor {
namespace {

// They may run the work on another machine, or in another environment, where the trace does not follow.
constexpr std::string_view kLaunchers =
    "srun salloc sbatch mpirun* mpiexec* orterun prterun aprun jsrun lrun ibrun flux ssh env sudo docker "
    "podman "
    "singularity apptainer enroot sh bash dash zsh csh tcsh ksh make ctest nsys ncu compute-sanitizer";

constexpr const char* kGompPlugin = "libgomp-plugin-nvptx.so.1";

std::string variable_for_host(bool has_openacc) {
  const char* name = has_openacc ? "ACC_DEVICE_TYPE" : "OMP_TARGET_OFFLOAD";
  const std::string value = environment_variable(name);
  return matches("host multicore disabled", lower(value)) ? name + ("=" + value) : "";
}

class Judge {
 public:
  /// `file` is the program or the library, if it is a binary.
  Judge(Trace trace, std::string subject, const Binary* file, const Device& gpu, Children& children,
        Workspace& workspace)
      : result_{.trace = std::move(trace)},
        subject_(std::move(subject)),
        file_(file),
        gpu_(gpu),
        children_(children),
        workspace_(workspace) {}

  /// `outcome` is the check of how it ended.
  Execution judge(Check outcome, const std::string& blind_spot) && {
    const Trace& trace = result_.trace;
    const bool has_failed = outcome.status == Status::fail;
    outcome.subject = subject_;
    result_.checks.push_back(std::move(outcome));
    result_.has_loaded = trace.not_loaded.empty();
    const bool launch_failed = trace.suspect && trace.suspect->function.find("Launch") != std::string::npos;
    const bool saw_kernel = !trace.kernels.empty() || trace.regions_on_device;

    std::optional<GpuError> error = trace.fatal;
    if (!error && trace.suspect &&
        (launch_failed ? has_failed || !saw_kernel : !saw_kernel && !trace.regions_on_host))
      error = trace.suspect;
    if (!error && trace.suspect && (launch_failed || has_failed)) {
      result_.notes.push_back(fmt::format("{} got {} from {}, which it may have handled.", subject_,
                                          trace.suspect->describe(), trace.suspect->function));
    }
    explain_ending(error.has_value());
    // A host pointer in a kernel follows from the fallback, which is then the one cause.
    if (trace.regions_on_host && !trace.regions_on_device) {
      fall_back(trace.kernels.empty() ? "" : ", and only CUDA kernels on the GPU");
    } else if (error) {
      add_kernels(Status::fail, error->describe());
      result_.findings.push_back(explain_gpu_error(subject_, *error, to_string(gpu_.arch)));
    } else if (saw_kernel) {
      describe_kernels();
    } else if (has_failed) {
      add_kernels(Status::skipped, "none was seen before it failed");
    } else if (blind_spot.empty() || (trace.started_driver && trace.sees_all)) {
      fall_back("");
    } else {
      add_kernels(Status::skipped, "whether one ran could not be told: " + blind_spot);
    }
    return std::move(result_);
  }

 private:
  void add_kernels(Status status, std::string detail) {
    result_.checks.push_back({"kernels", status, subject_, std::move(detail), result_.trace.kernels});
  }

  void explain_ending(bool has_gpu_error) {
    const Trace& trace = result_.trace;
    const Run& run = trace.child.run;
    if (!trace.not_loaded.empty() && !run.succeeded()) {
      result_.findings.push_back(explain_load_failure(subject_, trace.not_loaded));
    } else if (run.ending == Ending::timed_out) {
      result_.findings.push_back(explain_hang(subject_, children_.settings().limit.count(),
                                              trace.kernels.empty() ? "" : trace.kernels.back()));
    } else if (run.crashed && !has_gpu_error && !trace.regions_on_host) {
      result_.findings.push_back(explain_crash(subject_, run.exit, trace.started_driver));
    }
  }

  void describe_kernels() {
    const Trace& trace = result_.trace;
    const char* verb = trace.child.run.ending == Ending::timed_out ? "started" : "ran";
    add_kernels(Status::pass, trace.kernels.empty()
                                  ? fmt::format("an OpenACC region {} on the GPU (seen by its runtime)", verb)
                                  : fmt::format("{} {} on the GPU (seen by {}): {}",
                                                counted(trace.kernels.size(), "kernel"), verb, trace.witness,
                                                kernel_listing(trace.kernels)));
    if (trace.regions_on_host)
      result_.notes.push_back(fmt::format(
          "{} ran some OpenACC regions on the host, as an `if` or `self` clause can ask.", subject_));
  }

  void fall_back(const std::string& more) {
    const Trace& trace = result_.trace;
    Fallback facts{.has_regions = trace.regions_on_host, .started_driver = trace.started_driver};
    const Files loaded = loaded_files();
    const bool has_target = std::ranges::any_of(
        loaded, [](const Binary* file) { return file->imports("GOMP_target* __tgt_target*"); });
    if (facts.has_regions || has_target) find_missing_plugin(facts);
    if (facts.has_regions || has_target) facts.variable = variable_for_host(facts.has_regions);
    add_kernels(Status::fail,
                facts.has_regions ? "its OpenACC regions ran on the host" + more : "none ran on the GPU");
    result_.findings.push_back(explain_host_fallback(subject_, facts));
  }

  Files loaded_files() {
    if (file_ == nullptr) return {};
    Files files = load_process(*file_, library_path_from_environment(), workspace_).libraries;
    files.push_back(file_);
    return files;
  }

  void find_missing_plugin(Fallback& facts) {
    const std::string& path = result_.trace.openacc_runtime;
    const Binary* runtime = workspace_.files.try_open(path);
    // NVHPC has a libgomp.so.1 too, which is its own runtime under that name.
    if (runtime == nullptr || !runtime->defines("GOMP_PLUGIN_fatal")) return;
    // The child has the same environment, but not the run paths in which libgomp looks too.
    Words folders = expand_run_path(
        runtime->dynamic.runpath.empty() ? runtime->dynamic.rpath : runtime->dynamic.runpath, *runtime);
    if (file_ != nullptr && file_->dynamic.runpath.empty())
      append(folders, expand_run_path(file_->dynamic.rpath, *file_));
    const auto has_plugin = [](const std::string& folder) { return is_file(in_folder(folder, kGompPlugin)); };
    if (std::ranges::any_of(folders, has_plugin)) return;
    const Observed child = children_.ask({"load", kGompPlugin});
    const Event* refusal = child.find("not-loaded");
    if (refusal == nullptr) return;
    facts.runtime_without_plugin = path;
    facts.plugin_complaint = refusal->field(1);
    const std::string folder = folder_of(real_path(path));
    if (facts.plugin_complaint.ends_with("No such file or directory") && has_plugin(folder))
      facts.plugin_folder = folder;
  }

  Execution result_;
  std::string subject_;
  const Binary* file_;
  const Device& gpu_;
  Children& children_;
  Workspace& workspace_;
};

Check judge_call(const EntryPoint& entry, const Observed& child, const ProbeSettings& settings) {
  Check check{.name = "call", .status = Status::fail};
  const Event* returned = child.find("returned");
  if (child.find("loaded") == nullptr) {
    check.detail = entry.symbol + " could not be called, since its library does not load";
  } else if (returned == nullptr) {
    // Fortran's STOP, and exit(0), are a good end too.
    check.status = child.run.succeeded() ? Status::pass : Status::fail;
    check.detail =
        fmt::format("{} did not return: the process {}", entry.symbol, how_it_ended(child.run, settings));
  } else if (!child.run.succeeded()) {
    check.detail =
        fmt::format("{} returned, and then the process {}", entry.symbol, how_it_ended(child.run, settings));
  } else if (entry.result == Result::unknown && returned->number(1) != 0) {
    check.status = Status::skipped;
    check.detail = fmt::format(
        "{} returned {} if it is an int function; its file does not say, so give --returns int or void",
        entry.symbol, returned->number(1));
  } else {
    check.status = entry.result == Result::none || returned->number(1) == 0 ? Status::pass : Status::fail;
    check.detail =
        entry.symbol + " returned" + (entry.result == Result::none ? "" : " " + returned->field(1));
  }
  return check;
}

}  // namespace

bool Execution::is_clean() const {
  return std::ranges::all_of(checks, [](const Check& check) { return check.status == Status::pass; });
}

Execution run_program(const Words& command, const Device& gpu, Children& children, Tracer& tracer,
                      Workspace& workspace) {
  Trace trace = tracer.run(command);
  const Run& run = trace.child.run;
  Check outcome{.name = "run",
                .status = run.succeeded() ? Status::pass : Status::fail,
                .detail = how_it_ended(run, children.settings())};
  const std::string path = find_program(command.front()).value_or(command.front());
  const Binary* file = workspace.files.try_open(path);
  if (file != nullptr && !file->is_linked()) file = nullptr;
  std::string blind_spot = trace.sees_all ? "" : tracer.blind_spot();
  if (file == nullptr || matches(kLaunchers, file_name(command.front())))
    blind_spot =
        "no process here launched one, but a script or a launcher may run its work elsewhere (see "
        "--launcher)";
  if (!trace.sees_all && blind_spot.empty()) blind_spot = "CUPTI could not attach to it";
  return Judge(std::move(trace), path, file, gpu, children, workspace).judge(std::move(outcome), blind_spot);
}

Execution call_entry(const EntryPoint& entry, const std::string& path, const Device& gpu, Children& children,
                     Tracer& tracer, Workspace& workspace) {
  Trace trace = tracer.run({children.program(), "load", path, entry.symbol});
  if (const Event* refusal = trace.child.find("not-loaded")) trace.not_loaded = refusal->field(1);
  Check outcome = judge_call(entry, trace.child, children.settings());
  std::string blind_spot = trace.sees_all ? "" : tracer.blind_spot();
  if (!trace.sees_all && blind_spot.empty()) blind_spot = "CUPTI could not attach to it";
  return Judge(std::move(trace), entry.library->path, entry.library, gpu, children, workspace)
      .judge(std::move(outcome), blind_spot);
}

}  // namespace accdoctor
