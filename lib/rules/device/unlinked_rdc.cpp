#include "rules/device/unlinked_rdc.h"

#include <fmt/format.h>

#include "toolchains/cuda/nvlink.h"
#include "toolchains/nvhpc/remedies.h"
#include "support/lists.h"
#include "support/system.h"

namespace accdoctor {
namespace {

bool is_user_rdc(const Input& input) {
  return input.argument && !input.file->is_linked() && !is_compiler_library(input.file->path) &&
         std::ranges::any_of(input.file->parts(), [](const Binary* part) { return has_rdc(*part); });
}

/// An archive that the host link takes nothing from, and that repeats device code of other inputs.
bool only_clashes(const Link& link, const Input& input) {
  const auto involves_it = [&](const DeviceConflict& conflict) {
    return std::ranges::any_of(conflict.files,
                               [&](const Binary* file) { return file->path == input.file->path; });
  };
  return !input.used && !link.device_links.empty() &&
         std::ranges::any_of(link.device_links.front().duplicates, involves_it);
}

/// The file itself or, where nvlink could not open them through it, its members.
Words paths_for_nvlink(const Binary& file) {
  if (!is_lost_on_nvlink(&file)) return {file.path};
  Words paths;
  for (const Binary& member : file.members) {
    if (has_rdc(member)) paths.push_back(in_folder(folder_of(file.path), member.member));
  }
  return paths;
}

/// The device-link objects that the command names itself.
LinkEdit without_old_device_links(const Link& link, Words& names) {
  LinkEdit edit;
  for (const Input& input : link.inputs) {
    if (!input.argument || !is_device_link_object(*input.file)) continue;
    edit.removed.push_back(*input.argument);
    names.push_back(input.file->path);
  }
  return edit;
}

Fix let_nvcc_link(const Diagnosis& diagnosis, const Command& command) {
  const Link& link = diagnosis.link;
  Words dropped;
  LinkEdit edit = without_old_device_links(link, dropped);
  const Argument* no_link = find_option(command.arguments, "-nodlink");
  if (no_link != nullptr && no_link->index) {
    edit.removed.push_back(*no_link->index);
    dropped.emplace_back("-nodlink");
  }
  Words added;
  const Files seen = link.device_links.empty() || link.device_links.front().hypothetical
                         ? Files{}
                         : link.device_links.front().modules;
  for (const Input& input : link.inputs) {
    if (!is_user_rdc(input) || !input.argument) continue;
    const Argument& argument = command.arguments.at(*input.argument);
    const bool is_seen =
        std::ranges::any_of(seen, [&](const Binary* module) { return module->path == input.file->path; });
    const bool would_be_seen =
        argument.role == Role::input ||
        (!dropped.empty() && argument.role == Role::library && !argument.values.front().starts_with(':'));
    if (is_seen || would_be_seen) continue;
    // Named a second time, a whole archive would be linked twice.
    edit.libraries.push_back(input.mode.whole_archive ? Words{"-Xnvlink", input.file->path}
                                                      : spell_file(diagnosis.syntax(), input.file->path));
    added.push_back(input.file->path);
    if (input.file->kind == FileKind::object && !input.mode.whole_archive)
      edit.removed.push_back(*input.argument);
  }
  Words steps;
  if (!dropped.empty()) steps.push_back("take " + listing(dropped) + " off the line");
  if (!added.empty())
    steps.push_back("name " + listing(added) +
                    " as a plain input or behind -Xnvlink, since nvlink sees nothing behind -l: or -Xlinker");
  if (steps.empty())
    return {.description =
                "leave the device link to nvcc: take the old device-link object out of its archive"};
  return {.description = "let nvcc do the device link: " + join(steps, ", and "), .edit = edit};
}

Fix relink_finished(const Binary& file) {
  Words command{"nvcc"};
  append(command, arch_options(common_archs({&file})));
  if (file.kind == FileKind::shared) command.emplace_back("-shared");
  append(command, Words{"OBJECTS", "-o", file.path});
  return {.description = fmt::format("link {} again with nvcc, which runs the device link", file.path),
          .snippet = shell_join(command)};
}

void explain_stale(const HostSymbols& stale, const Files& uncovered, Finding& finding) {
  const Files old_links = users_of(stale);
  if (old_links.front()->is_linked()) {
    finding.details.emplace_back(
        "Its device link is out of date, or covers objects that were left out of it.");
    return;
  }
  finding.details.push_back(
      uncovered.empty()
          ? fmt::format("{} covers device code that is not in this link.", listing(names_of(old_links)))
          : fmt::format("{} is out of date: {} was compiled again after that device link.",
                        listing(names_of(old_links)), listing(names_of(uncovered))));
  if (uncovered.empty()) finding.message = "is a device link of other objects than those on the line";
}

}  // namespace

Fix one_device_link(const Diagnosis& diagnosis) {
  const Link& link = diagnosis.link;
  if (link.command && link.command->driver.kind == DriverKind::nvcc)
    return let_nvcc_link(diagnosis, *link.command);
  if (diagnosis.syntax() == DriverKind::nvlink)
    return {.description = "give nvlink the objects themselves, and none of an earlier device link"};
  Words replaced;
  LinkEdit edit = without_old_device_links(link, replaced);
  Files modules;
  Words inputs;
  for (const Input& input : link.inputs) {
    if (!is_user_rdc(input) || only_clashes(link, input)) continue;
    for (const std::string& path : paths_for_nvlink(*input.file))
      add_unique(inputs, spell_file(diagnosis.syntax(), path).front());
    append(modules, input.file->parts());
  }
  const std::vector<Arch> archs = common_archs(modules);
  if (archs.empty())
    return {.description = "compile all of the device code for one architecture, and run nvcc -dlink on it"};
  edit.device_link = {"nvcc"};
  append(edit.device_link, arch_options(archs));
  const auto has_only_lto = [&](const Binary* module) {
    const std::vector<Image> images = find_relocatable_images(*module);
    const Image* image = choose_image(images, archs.front());
    return image != nullptr && image->format == ImageFormat::lto;
  };
  if (std::ranges::any_of(modules, has_only_lto)) {
    if (!link.can_optimise_device_code)
      return {.description = fmt::format(
                  "run nvcc -dlto -dlink on {}, with a toolkit that has nvvm/lib64, and link its output too",
                  listing(inputs))};
    edit.device_link.emplace_back("-dlto");
  }
  if (link.output_kind == OutputKind::shared) append(edit.device_link, Words{"-Xcompiler", "-fPIC"});
  edit.device_link.emplace_back("-dlink");
  append(edit.device_link, inputs);
  return {.description = fmt::format("run nvcc -dlink on {}, and link its output {}", listing(inputs),
                                     replaced.empty() ? "too" : "in place of " + listing(replaced)),
          .edit = edit};
}

std::optional<Finding> take_unlinked_rdc(Diagnosis& diagnosis, bool in_shared_object) {
  const Link& link = diagnosis.link;
  const auto is_here = [&](const Binary* file) {
    return (file->is_linked() ? file->kind == FileKind::shared : link.output_kind == OutputKind::shared) ==
           in_shared_object;
  };
  const auto take_symbols = [&](const std::string& patterns) {
    return take(diagnosis.host, [&](const Unresolved* symbol) {
      // Only an archive that is not found could bring a device link; a shared library's is its own.
      const bool archive_missing = link.subject == Subject::command &&
                                   diagnosis.lacks({GapKind::missing_library}) &&
                                   !diagnosis.sees_definers_of(*symbol);
      return !archive_missing && matches(patterns, symbol->name) && is_here(symbol->users.front());
    });
  };
  HostSymbols symbols =
      take_symbols(std::string(kRegistrationPrefix) + "* " + std::string(kNvhpcDeviceLinkSymbols));
  Files files = users_of(symbols);
  for (const Binary* file : take(diagnosis.unlinked_nvhpc_code, is_here)) add_unique(files, file);
  const HostSymbols stale = link.subject == Subject::loose_files
                                ? HostSymbols{}
                                : take_symbols(std::string(kFatbinWrapperPrefix) + "_*");
  if (files.empty() && stale.empty()) return std::nullopt;

  append(symbols, stale);
  Finding finding = diagnosis.about(symbols);
  add_files(finding, files);
  if (symbols.empty()) finding.fails_at = Stage::run;
  finding.message = "has relocatable device code that no device link covers";
  if (link.subject == Subject::loose_files) {
    finding.severity = Severity::note;
    finding.message = "has relocatable device code, and will need a device link";
  }
  const bool nvhpc_code = std::ranges::any_of(files, [](const Binary* file) {
    return is_nvhpc_module(*file) || file->imports(kNvhpcDeviceLinkSymbols);
  });
  if (!stale.empty()) {
    explain_stale(stale, files, finding);
  } else {
    finding.details.emplace_back(
        nvhpc_code
            ? "NVHPC compiles device code as relocatable by default, and only its own driver can link that."
            : "Code from nvcc -dc (or -rdc=true) cannot run until nvlink has linked it.");
  }
  append(files, users_of(stale));
  if (nvhpc_code || link.plan.nvhpc) {
    finding.fixes = link_with_nvhpc(link, {RuntimeId::nvhpc_offload_support}, files);
  } else {
    finding.fixes = {files.front()->is_linked() ? relink_finished(*files.front())
                                                : one_device_link(diagnosis)};
  }
  return finding;
}

}  // namespace accdoctor
