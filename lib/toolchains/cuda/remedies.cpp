#include "support/system.h"
#include "toolchains/cuda/nvlink.h"

namespace accdoctor {
namespace {

bool is_user_rdc(const Input& input) {
  return input.argument && !input.file->is_linked() && !is_compiler_library(input.file->path) &&
         any_of(input.file->parts(), [](const Binary* part) { return has_rdc(*part); });
}

/// An archive that the host link takes nothing from, and that repeats device code of other inputs.
bool only_clashes(const Link& link, const Input& input) {
  const auto involves_it = [&](const DeviceConflict& conflict) {
    return any_of(conflict.files, [&](const Binary* file) { return file->path == input.file->path; });
  };
  return !input.used && !link.device_links.empty() &&
         any_of(link.device_links.front().duplicates, involves_it);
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
Remedies without_old_device_links(const Link& link, Words& names) {
  Remedies remedies;
  for (const Input& input : link.inputs) {
    if (!input.argument || !is_device_link_object(*input.file)) continue;
    remedies.emplace_back(DropArgument{*input.argument});
    names.push_back(input.file->path);
  }
  return remedies;
}

Fix let_nvcc_link(const Link& link, const Command& command) {
  Words dropped;
  Remedies remedies = without_old_device_links(link, dropped);
  const Argument* no_link = find_option(command.arguments, "-nodlink");
  if (no_link != nullptr && no_link->index) {
    remedies.emplace_back(DropArgument{*no_link->index});
    dropped.emplace_back("-nodlink");
  }
  Words added;
  const Files seen = link.device_links.empty() || link.device_links.front().hypothetical
                         ? Files{}
                         : link.device_links.front().modules;
  for (const Input& input : link.inputs) {
    if (!is_user_rdc(input) || !input.argument) continue;
    const Argument& argument = command.arguments.at(*input.argument);
    const bool is_seen = any_of(seen, [&](const Binary* module) { return module->path == input.file->path; });
    const bool would_be_seen =
        argument.role == Role::input ||
        (!dropped.empty() && argument.role == Role::library && !argument.values.front().starts_with(':'));
    if (is_seen || would_be_seen) continue;
    // Named a second time, a whole archive would be linked twice.
    remedies.push_back(input.mode.whole_archive
                           ? Remedy(AddOptions{{"-Xnvlink", input.file->path}, Receiver::driver, true})
                           : AddFile{input.file->path});
    added.push_back(input.file->path);
    if (input.file->kind == FileKind::object && !input.mode.whole_archive)
      remedies.emplace_back(DropArgument{*input.argument});
  }
  Words steps;
  if (!dropped.empty()) steps.push_back("take " + listing(dropped) + " out of the link");
  if (!added.empty())
    steps.push_back("name " + listing(added) +
                    " as a plain input or behind -Xnvlink, since nvlink sees nothing behind -l: or -Xlinker");
  if (steps.empty())
    return {.description =
                "leave the device link to nvcc: take the old device-link object out of its archive"};
  remedies.emplace_back(LinkDeviceCode{});
  return {.description = "let nvcc do the device link: " + join(steps, ", and "), .remedies = remedies};
}

}  // namespace

Fix relink_with_nvcc(const Binary& file) {
  Words command{"nvcc"};
  append(command, arch_options(common_archs({&file})));
  if (file.kind == FileKind::shared) command.emplace_back("-shared");
  append(command, Words{"OBJECTS", "-o", file.path});
  return {.description = fmt::format("link {} again with nvcc, which runs the device link", file.path),
          .snippet = shell_join(command)};
}

Fix one_device_link(const Link& link) {
  if (link.command && link.is_by(drivers::nvcc)) return let_nvcc_link(link, *link.command);
  if (link.is_by(drivers::nvlink))
    return {.description = "give nvlink the objects themselves, and none of an earlier device link"};
  Words replaced;
  Remedies remedies = without_old_device_links(link, replaced);
  Files modules;
  Words inputs;
  for (const Input& input : link.inputs) {
    if (!is_user_rdc(input) || only_clashes(link, input)) continue;
    for (const std::string& path : paths_for_nvlink(*input.file))
      add_unique(inputs, spell_file(link.syntax(), path).front());
    append(modules, input.file->parts());
  }
  const std::vector<Arch> archs = common_archs(modules);
  if (archs.empty())
    return {.description = "compile all of the device code for one architecture, and run nvcc -dlink on it"};
  Words command{"nvcc"};
  append(command, arch_options(archs));
  if (needs_device_lto(modules, archs.front())) {
    if (!can_optimise_device_code(link))
      return {.description = fmt::format(
                  "run nvcc -dlto -dlink on {}, with a toolkit that has nvvm/lib64, and link its output too",
                  listing(inputs))};
    command.emplace_back("-dlto");
  }
  if (link.output_kind == OutputKind::shared) append(command, Words{"-Xcompiler", "-fPIC"});
  command.emplace_back("-dlink");
  append(command, inputs);
  remedies.emplace_back(LinkDeviceCode{command});
  return {.description = fmt::format("run nvcc -dlink on {}, and link its output {}", listing(inputs),
                                     replaced.empty() ? "too" : "in place of " + listing(replaced)),
          .remedies = remedies};
}

bool needs_device_lto(const Files& modules, Arch target) {
  return any_of(modules, [&](const Binary* module) {
    const std::vector<Image> images = find_relocatable_images(*module);
    const Image* image = choose_image(images, target);
    return image != nullptr && image->format == ImageFormat::lto;
  });
}

}  // namespace accdoctor
