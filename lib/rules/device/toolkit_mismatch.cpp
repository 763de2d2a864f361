#include <fmt/format.h>

#include "rules/library_fixes.h"
#include "rules/rules.h"
#include "toolchains/installations.h"

namespace accdoctor {
namespace {

Finding dropped_target(const Words& files, Arch target, Version toolkit) {
  return {
      .message = fmt::format("would be linked for {}, which CUDA {} no longer supports", to_string(target),
                             to_string(toolkit)),
      .details = {fmt::format("The oldest target of that toolkit is {}.", to_string(oldest_arch(toolkit)))},
      .files = files};
}

void check_gcc_target(Diagnosis& diagnosis, const DeviceLink& device, Version toolkit) {
  const Arch oldest = oldest_arch(toolkit);
  if (device.archs.front().number >= oldest.number) return;
  Finding finding = dropped_target(names_of(device.modules), device.archs.front(), toolkit);
  finding.details.emplace_back(
      "GCC compiles offload code during the link, and has it checked by the ptxas on PATH.");
  // GCC knows only a few targets. It emits PTX, which also runs on every later GPU.
  const std::string target = oldest.number > 53 ? "sm_75" : "sm_53";
  LinkEdit edit;
  edit.libraries = {spell_for_host_compiler(diagnosis.syntax(), "-foffload-options=-misa=" + target)};
  finding.fixes = add_to_link(diagnosis, {}, edit, Confidence::derived);
  diagnosis.findings.push_back(std::move(finding));
}

void check_nvcc_targets(Diagnosis& diagnosis, const std::vector<Arch>& targets, Version toolkit) {
  const auto dropped =
      std::ranges::find_if(targets, [&](Arch arch) { return arch.number < oldest_arch(toolkit).number; });
  if (dropped == targets.end()) return;
  Finding finding = dropped_target({diagnosis.link.output}, *dropped, toolkit);
  finding.fixes.push_back({.kind = FixKind::environment,
                           .description = fmt::format(
                               "build for {} or later; or, if the GPU is that old, use an older CUDA Toolkit",
                               to_string(oldest_arch(toolkit))),
                           .confidence = Confidence::documented});
  diagnosis.findings.push_back(std::move(finding));
}

void report_unknown_target(Diagnosis& diagnosis, Arch target, Version toolkit) {
  if (target.number < oldest_arch(toolkit).number) {
    check_nvcc_targets(diagnosis, {target}, toolkit);
    return;
  }
  diagnosis.findings.push_back(
      {.message = fmt::format("would be linked for {}, which the nvcc of CUDA {} does not know",
                              to_string(target), to_string(toolkit)),
       .files = {diagnosis.link.output},
       .fixes = {
           {.kind = FixKind::environment,
            .description = "name a target of nvcc --list-gpu-code, or use a toolkit that has this one"}}});
}

void check_newer_objects(Diagnosis& diagnosis, const DeviceLink& device, Version toolkit) {
  if (device.newer_than_toolkit.empty()) return;
  const std::string newer = to_string(device.newer_than_toolkit.front().toolkit);
  Finding finding{.message = fmt::format("was compiled with CUDA {}, which the nvlink of CUDA {} refuses",
                                         newer, to_string(toolkit))};
  for (const NewerModule& module : device.newer_than_toolkit) add_files(finding, {module.file});
  finding.fixes.push_back(
      {.kind = FixKind::environment,
       .description = fmt::format(
           "link with the nvcc of CUDA {} or later, or compile everything with this one", newer)});
  diagnosis.findings.push_back(std::move(finding));
}

/// The release of CUDA's runtime in a file, or of the nvcc whose code needs one.
std::optional<Version> runtime_release(const Binary& file) {
  if (const std::string& soname = file.dynamic.soname; library_stem(soname) == "cudart")
    return parse_version(soname.substr(soname.find(".so.") + 4) + ".0");
  // A vendor's library has a runtime of its own within it, and may never be called.
  if (file.machine == Machine::cuda || (file.is_linked() && is_compiler_library(file.path)))
    return std::nullopt;
  const Producer producer = identify_producer_fully(file);
  return producer.family == Family::nvcc ? producer.version : std::nullopt;
}

void check_driver(Diagnosis& diagnosis, Version driver) {
  // ptx-too-new names the same cause.
  if (std::ranges::any_of(diagnosis.link.gpu_shortfalls, [&](const GpuShortfall& shortfall) {
        return !shortfall.by_design && shortfall.needs_driver.value_or(driver).major > driver.major;
      }))
    return;
  for (const Binary* file : diagnosis.link.loaded()) {
    std::optional<Version> release = runtime_release(*file);
    // nvcc links its own.
    if (!release && !file->is_linked() && file->imports("__cudaRegister*"))
      release = diagnosis.link.plan.toolkit;
    if (!release || release->major <= driver.major) continue;
    diagnosis.findings.push_back(
        {.fails_at = Stage::run,
         .message =
             fmt::format("was built with CUDA {}, whose runtime does not start on a driver for CUDA {}",
                         to_string(*release), to_string(driver)),
         .details = {"Its first CUDA call gives error 35."},
         .files = {file->name()},
         .fixes = {
             {.kind = FixKind::environment,
              .description = fmt::format("build with CUDA {}, or run with a driver for CUDA {}.0 or later",
                                         driver.major, release->major),
              .confidence = Confidence::documented},
             {.kind = FixKind::environment,
              .description = "on a data centre's GPU, use NVIDIA's cuda-compat package, and give its CUDA "
                             "version to --driver-version",
              .confidence = Confidence::documented}}});
    return;
  }
}

}  // namespace

void toolkit_mismatch(Diagnosis& diagnosis) {
  const LinkPlan& plan = diagnosis.link.plan;
  if (const std::optional<Version> driver = diagnosis.link.targets.driver) check_driver(diagnosis, *driver);
  if (const std::string& number = diagnosis.link.targets.unknown_driver; !number.empty()) {
    diagnosis.findings.push_back(
        unchecked(diagnosis.link.output, fmt::format("was not held against driver {}, whose CUDA release is "
                                                     "not known; give the one that nvidia-smi shows",
                                                     number)));
  }
  if (plan.toolkit && !plan.unknown_archs.empty()) {
    report_unknown_target(diagnosis, plan.unknown_archs.front(), *plan.toolkit);
  } else if (plan.nvlink && plan.toolkit) {
    check_nvcc_targets(diagnosis, plan.nvlink->archs, *plan.toolkit);
  }
  for (const DeviceLink& device : diagnosis.link.device_links) {
    if (!device.toolkit) continue;
    const Version toolkit = *device.toolkit;
    if (device.linker == DeviceLinker::gcc) check_gcc_target(diagnosis, device, toolkit);
    if (device.linker == DeviceLinker::nvlink && !plan.nvlink)
      check_nvcc_targets(diagnosis, device.archs, toolkit);
    check_newer_objects(diagnosis, device, toolkit);
  }
}

}  // namespace accdoctor
