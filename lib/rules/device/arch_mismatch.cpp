#include <algorithm>

#include <fmt/format.h>

#include "formats/device/compatibility.h"
#include "rules/diagnosis.h"
#include "rules/rules.h"
#include "support/lists.h"
#include "toolchains/plan_steps.h"

namespace accdoctor {
namespace {

std::string built_for(const Binary& file) {
  Words archs;
  for (const Image& image : find_relocatable_images(file)) add_unique(archs, arch_name(image));
  return listing(archs);
}

bool has_kernels(const Binary* file) {
  return std::ranges::any_of(find_relocatable_images(*file),
                             [&](const Image& image) { return kernels_of(*file, image) != Words{}; });
}

/// The GPUs that the user wants: those of --gpu, or else the targets that the command names.
std::vector<Arch> wanted_gpus(const Link& link, const DeviceLink& device) {
  if (!link.targets.gpus.empty()) return link.targets.gpus;
  const bool names_them = link.command && find_option(link.command->arguments, kArchOptions) != nullptr;
  return names_them ? device.archs : std::vector<Arch>{};
}

/// With one target that every object has, the link alone can be changed.
std::optional<Fix> link_for_common_arch(const Diagnosis& diagnosis, const DeviceLink& device) {
  const std::vector<Arch> archs = common_archs(device.modules);
  const bool bare = diagnosis.syntax() == DriverKind::nvlink;
  if (archs.empty() || !diagnosis.link.command || (diagnosis.syntax() != DriverKind::nvcc && !bare))
    return std::nullopt;
  LinkEdit edit{.flags = arch_options(bare ? std::vector{archs.front()} : archs)};
  for (const Argument& argument : diagnosis.link.command->arguments) {
    if (argument.index && matches(kArchOptions, argument.name)) edit.removed.push_back(*argument.index);
  }
  Fix fix{.description = fmt::format("link for what all the objects hold: {}", shell_join(edit.flags)),
          .edit = edit};
  for (const Arch gpu : wanted_gpus(diagnosis.link, device)) {
    if (std::ranges::any_of(archs, [&](Arch arch) { return machine_code_fits(arch, gpu); })) continue;
    // That gives up a GPU, which is for the user to decide.
    return Fix{.description = fmt::format("if it need not run on {}, {}", to_string(gpu), fix.description)};
  }
  return fix;
}

void report_skipped(Diagnosis& diagnosis, const DeviceLink& device) {
  const DeviceSymbols symbols = take(diagnosis.device, [&](const DeviceSymbolInLink& symbol) {
    return symbol.link == &device && symbol.definer(Reach::other_arch) != nullptr;
  });
  Files skipped;
  Words targets;
  CompileNeed need{CompileNeed::Kind::arch};
  for (const DeviceSymbolInLink& symbol : symbols) add_unique(skipped, symbol.definer(Reach::other_arch));
  for (const SkippedModule& module : device.skipped) {
    add_unique(skipped, module.file);
    add_unique(targets, to_string(module.target));
    add_unique(need.archs, module.target);
  }
  Finding finding = Diagnosis::about(symbols);
  finding.files.clear();
  add_files(finding, skipped);
  add_files(finding, users_of(symbols));
  finding.message = fmt::format("is built for {}, but the device link is for {}", built_for(*skipped.front()),
                                listing(targets));
  const bool refused = std::ranges::any_of(device.skipped, &SkippedModule::stops_link);
  finding.details.push_back(fmt::format("nvlink {} the device code of {}.",
                                        refused ? "refuses" : "only warns, and leaves out",
                                        listing(names_of(skipped))));
  // With --gpu, no-code-for-gpu says whether the objects' own images will do.
  const bool loses_named_gpu = diagnosis.link.targets.gpus.empty() &&
                               !wanted_gpus(diagnosis.link, device).empty() &&
                               std::ranges::any_of(skipped, has_kernels);
  if (symbols.empty() && !refused && loses_named_gpu) {
    finding.severity = Severity::warning;
    finding.fails_at = Stage::run;
    finding.details.push_back(fmt::format("Its kernels cannot run on {}.", listing(targets)));
  } else if (symbols.empty() && !refused) {
    finding.severity = Severity::note;
    finding.details.emplace_back(
        "The GPU driver can still link its machine code or PTX at load time, on a GPU that it was built "
        "for.");
  }
  finding.fixes.push_back(
      {.kind = FixKind::compile,
       .description = fmt::format("compile {} for {}", listing(names_of(skipped)), listing(targets)),
       .recompile = CompileEdit{need, skipped}});
  if (std::optional<Fix> fix = link_for_common_arch(diagnosis, device)) finding.fixes.push_back(*fix);
  diagnosis.findings.push_back(std::move(finding));
}

/// Code for a newer GPU may use what an older one lacks.
CompileEdit for_newest_target(const Files& modules) {
  Arch newest;
  for (const Binary* module : modules) {
    for (const Image& image : find_relocatable_images(*module)) newest = std::max(newest, image.arch);
  }
  CompileEdit edit{{CompileNeed::Kind::arch, {newest}}};
  std::ranges::copy_if(modules, std::back_inserter(edit.objects), [&](const Binary* module) {
    return choose_image(find_relocatable_images(*module), newest) == nullptr;
  });
  return edit;
}

void report_nothing_in_common(Diagnosis& diagnosis, const DeviceLink& device) {
  Finding finding{.message = "has no GPU architecture in common with the rest of the device code",
                  .files = names_of(device.modules)};
  Words kinds;
  for (const Binary* module : device.modules) {
    if (!contains(kinds, built_for(*module)))
      finding.details.push_back(fmt::format("{} is built for {}.", module->name(), built_for(*module)));
    add_unique(kinds, built_for(*module));
  }
  finding.fixes.push_back({.kind = FixKind::compile,
                           .description = "compile all of them for the same architecture",
                           .recompile = for_newest_target(device.modules)});
  diagnosis.findings.push_back(std::move(finding));
}

bool has_no_target(const DeviceLink& device) {
  return device.archs.empty() && device.hypothetical && common_archs(device.modules).empty();
}

}  // namespace

void arch_mismatch(Diagnosis& diagnosis) {
  for (const DeviceLink& device : diagnosis.link.device_links) {
    if (!device.skipped.empty()) report_skipped(diagnosis, device);
    if (has_no_target(device)) report_nothing_in_common(diagnosis, device);
  }
}

}  // namespace accdoctor
