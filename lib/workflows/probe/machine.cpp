#include "support/error.h"
#include "support/system.h"
#include "toolchains/cuda/cuda.h"
#include "workflows/probe/steps.h"

namespace accdoctor {
namespace {

constexpr std::array kTests{"saxpy", "sort"};
constexpr const char* kNoKernels = "this accdoctor was built without nvcc, and has no kernels of its own";

/// The built-in code is sound, so whatever befalls it lies with the machine.
void blame_machine(const std::string& subject, const std::string& what, const GpuError* error,
                   ProbeReport& report) {
  const bool has_advice = error != nullptr && error->cause() == ErrorCause::machine;
  report.add({.rule = &kGpuError,
              .fails_at = Stage::none,
              .message = says("{}", what),
              .details = {"None of your files was used, so the fault is in the machine or its driver."},
              .files = {subject},
              .fixes = {{.kind = FixKind::environment,
                         .description = std::string(has_advice ? error->kind->advice : kAskTheSite),
                         .confidence = Confidence::documented}}});
}

std::string why_no_gpu(const Observed& child) {
  if (const Event* missing = child.find("no-driver"))
    return "There is no GPU driver on this machine: " + missing->field(1) + ".";
  const Event* driver = child.find("driver");
  const Event* error = child.find("error");
  if (driver == nullptr || (error == nullptr && child.find("done") == nullptr)) return "";
  if (error != nullptr && error->number(2) == kStubDriverError)
    return fmt::format(
        "No real GPU driver is found: {} is the toolkit's stub. Take its directory off LD_LIBRARY_PATH.",
        driver->field(2));
  if (error != nullptr && error->number(2) != kNoDeviceError) return "";
  const std::optional<std::string> visible = find_variable("CUDA_VISIBLE_DEVICES");
  return fmt::format("The GPU driver is here, but finds no GPU{}.",
                     visible ? fmt::format(" under CUDA_VISIBLE_DEVICES='{}'", *visible) : "");
}

bool read_devices(const Observed& child, const ProbeSettings& settings, ProbeReport& report) {
  if (const Event* driver = child.find("driver")) {
    const std::string name = file_name(driver->field(2));
    const int version = static_cast<int>(driver->number(1));
    for (const Events section : sections(child.events, "device")) {
      const Event& event = section.front();
      report.devices.push_back(
          {.host = host_name(),
           .index = static_cast<int>(event.number(1)),
           .name = event.field(2),
           .arch = {static_cast<int>(event.number(3))},
           .memory = static_cast<uint64_t>(event.number(4)),
           .driver = matches("libcuda.so.[0-9][0-9][0-9].*", name) ? name.substr(name.find(".so.") + 4) : "",
           .api = {version / 1000, version % 1000 / 10}});
    }
  }
  if (!report.devices.empty()) return true;
  report.no_gpu = why_no_gpu(child);
  if (!report.no_gpu.empty()) return false;
  if (child.find("driver") == nullptr && child.run.ending == Ending::failed && !child.run.crashed)
    throw InputError(child.run.command.words.front(),
                     "does not start here: " + join(split(child.run.output, '\n'), " "));
  const Event* event = child.find("error");
  const GpuError error = event == nullptr ? GpuError{} : error_of(*event);
  const std::string what = event == nullptr ? "the GPU driver's start " + how_it_ended(child.run, settings)
                                            : fmt::format("{} gives {}", error.function, error.describe());
  report.add("driver", Status::fail, "", what);
  blame_machine("libcuda.so.1", what, &error, report);
  return false;
}

Check read_result(const Event& result, bool from_ptx) {
  const int64_t wrong = result.number(2);
  Check check{.name = result.kind(), .status = wrong == 0 ? Status::pass : Status::fail};
  check.detail = wrong == 0 ? fmt::format("all {} values are right", result.number(1))
                            : fmt::format("{} of {} values are wrong", wrong, result.number(1));
  if (result.number(4) > 0) {
    check.bandwidth = result.number(3);
    check.copy_bandwidth = result.number(4);
    check.detail += fmt::format("; {} GB/s, {}% of a copy's {} GB/s", check.bandwidth,
                                100 * check.bandwidth / check.copy_bandwidth, check.copy_bandwidth);
  }
  if (from_ptx) check.detail += "; compiled from PTX";
  return check;
}

/// `ending` is how the child ended, for a GPU on which it did not get as far as a result or an error.
void read_gpu(Events events, const std::string& ending, ProbeReport& report) {
  const std::string subject = "GPU " + events.front().field(1);
  bool has_stopped = false;
  for (const char* name : kTests) {
    Check check{.name = name, .detail = "not reached"};
    const Event* failure = find_event(events, "error");
    const GpuError error = failure == nullptr ? GpuError{} : error_of(*failure);
    if (const Event* result = find_event(events, name)) {
      check = read_result(*result, find_event(events, "from-ptx") != nullptr);
    } else if (!std::exchange(has_stopped, true)) {
      // A GPU that is taken, or older than the kernels, is no fault.
      constexpr Arch kOldest{50};
      const Arch arch = report.devices.at(events.front().number(1)).arch;
      const bool is_excused = is_taken(events) || (arch.number != 0 && arch < kOldest);
      check.status = is_excused ? Status::skipped : Status::fail;
      check.detail = failure == nullptr ? "the test " + ending
                                        : fmt::format("{} gives {}", error.function, error.describe());
    }
    check.subject = subject;
    if (check.status == Status::fail)
      blame_machine(subject, fmt::format("fails the {}: {}", name, check.detail), &error, report);
    report.checks.push_back(std::move(check));
  }
}

void conclude(ProbeReport& report) {
  const auto passed = static_cast<size_t>(std::ranges::count_if(report.checks, [](const Check& check) {
    return check.name == kTests.back() && check.status == Status::pass;
  }));
  if (passed == 0 && report.verdict() == ProbeVerdict::pass)
    report.no_gpu = "No GPU here could be used: " + report.checks.front().detail + ".";
  report.success = passed == report.devices.size()
                       ? fmt::format("saxpy and sort are right on {}.", counted(passed, "GPU"))
                       : fmt::format("saxpy and sort are right on {} of {} GPUs; the rest could not be used.",
                                     passed, report.devices.size());
}

}  // namespace

bool find_gpus(Children& children, ProbeReport& report) {
  return read_devices(children.ask({"devices"}), children.settings(), report);
}

ProbeReport probe_machine(Children& children) {
  ProbeReport report;
  Observed child = children.ask({"machine", "0"});
  const bool has_kernels = child.find("no-kernels") == nullptr;
  if (!read_devices(child, children.settings(), report)) {
    for (const char* name : kTests)
      report.add(name, Status::skipped, "", has_kernels ? "needs a GPU" : kNoKernels);
    return report;
  }
  if (!has_kernels)
    throw InputError(
        "", std::string(kNoKernels) + "; it can still probe your files, your program and the sample program");
  // After a crash or a hang on one GPU, a new child goes on with the next.
  for (size_t next = 0; next < report.devices.size();) {
    if (next != 0) child = children.ask({"machine", std::to_string(next)});
    const std::vector<Event> unreached{{{"gpu", std::to_string(next)}}};
    std::vector<Events> gpus = sections(child.events, "gpu");
    if (gpus.empty()) gpus.emplace_back(unreached);
    gpus.resize(std::min(gpus.size(), report.devices.size() - next));
    for (const Events events : gpus) read_gpu(events, how_it_ended(child.run, children.settings()), report);
    next += gpus.size();
  }
  conclude(report);
  return report;
}

GpuTargets targets_of(const std::vector<Device>& devices) {
  GpuTargets targets;
  for (const Device& device : devices) {
    if (device.arch.number != 0) add_unique(targets.gpus, device.arch);
    targets.driver = device.api;
  }
  return targets;
}

std::string how_it_ended(const Run& run, const ProbeSettings& settings) {
  if (run.ending == Ending::timed_out)
    return "did not end within " + counted(settings.limit.count(), "second");
  if (run.crashed) return fmt::format("crashed ({})", run.exit);
  return "ended with " + (run.exit.empty() ? "status 0" : run.exit);
}

}  // namespace accdoctor
