#include "formats/device/linked_code.h"
#include "rules/diagnosis.h"
#include "rules/rules.h"
#include "support/jobs.h"
#include "toolchains/cuda/cuda.h"
#include "toolchains/cuda/nvlink.h"
#include "toolchains/cuda/source_name.h"

namespace accdoctor {
namespace {

/// The objects that went into a device link.
struct Covered {
  Files modules;
  /// Each of them can be read, so that a weak definition must be one of theirs.
  bool is_whole = true;
};

/// Null for an id that several objects have, as loose files of two builds may.
using ModulesById = std::map<std::string, const Binary*>;

ModulesById modules_by_id(const Files& objects) {
  ModulesById modules;
  for (const Binary* object : objects) {
    if (!has_rdc(*object)) continue;
    for (const std::string& id : module_ids(*object, kFatbinWrapperPrefix, true)) {
      if (!modules.try_emplace(id, object).second) modules[id] = nullptr;
    }
  }
  return modules;
}

Covered covered_by(const Binary& device_link, const ModulesById& modules) {
  Covered covered;
  for (const std::string& id : module_ids(device_link, kRegistrationPrefix, true)) {
    const auto found = modules.find(id);
    const Binary* module = found == modules.end() ? nullptr : found->second;
    if (module != nullptr && (is_device_runtime(module) || !is_compiler_library(module->path))) {
      covered.modules.push_back(module);
    } else {
      covered.is_whole = false;
    }
  }
  return covered;
}

/// Nothing where the device link may have compiled the module anew.
std::optional<CodeDifferences> compare_module(const LinkedCode& linked, Arch arch, const Binary& module) {
  const std::vector<Image> images = find_relocatable_images(module);
  const Image* image = choose_image(images, arch);
  if (image == nullptr || image->format != ImageFormat::cubin || by_fatbin(images).size() != 1 ||
      contains(images, ImageFormat::lto, &Image::format) ||
      (arch >= kFirstRegenerated && image->arch != arch))
    return std::nullopt;
  return linked.compare(module, *image);
}

/// For each module, what the device link holds in another form.
std::vector<Words> compare_modules(const Binary& device_link, const Image& image, const Covered& covered) {
  const LinkedCode linked(device_link, image);
  std::vector<std::optional<CodeDifferences>> found(covered.modules.size());
  in_parallel(found.size(),
              [&](size_t i) { found[i] = compare_module(linked, image.arch, *covered.modules[i]); });
  const bool is_whole = covered.is_whole && all_of(found, [](const auto& one) { return one.has_value(); });
  std::set<std::string> matched;
  for (const auto& one : found) {
    if (one) matched.insert(one->weak_same.begin(), one->weak_same.end());
  }
  std::vector<Words> changed(found.size());
  for (size_t i = 0; i < found.size(); ++i) {
    const CodeDifferences differences = std::move(found[i]).value_or(CodeDifferences{});
    changed[i] = differences.changed;
    append_if(changed[i], differences.weak_changed,
              [&](const std::string& name) { return is_whole && !matched.contains(name); });
  }
  return changed;
}

Fix repeat_device_link(const Link& link, const Binary& device_link, const Covered& covered) {
  std::vector<Arch> archs;
  for (const Image& image : find_images(device_link)) add_unique(archs, image.arch);
  Words command{"nvcc"};
  append(command, arch_options(archs));
  if (needs_device_lto(covered.modules, archs.front())) command.emplace_back("-dlto");
  append(command, Words{"-Xcompiler", "-fPIC", "-dlink"});
  for (const Binary* module : covered.modules) {
    if (!is_device_runtime(module)) add_unique(command, module->path);
  }
  for (const Binary* object : covered.is_whole ? Files{} : link.objects) {
    if (has_rdc(*object) && is_compiler_library(object->path) && !is_device_runtime(object))
      add_unique(command, object->path);
  }
  const std::string object = device_link.member.empty() ? device_link.path : file_name(device_link.member);
  append(command, Words{"-o", object});
  std::string snippet = shell_join(command);
  // nvlink would pass over the modules that the old member covers.
  if (!device_link.member.empty())
    snippet = fmt::format("{}\n{}\n{}", shell_join({"ar", "d", device_link.path, device_link.member}),
                          snippet, shell_join({"ar", "rs", device_link.path, object}));
  return {
      .description = fmt::format("run the device link again, and make {} depend on its objects in the build",
                                 device_link.name()),
      .snippet = snippet};
}

void judge_device_link(Diagnosis& diagnosis, const Binary& device_link, const Covered& covered) {
  Finding finding{.severity = Severity::warning, .fails_at = Stage::run};
  Files changed;
  for (const Image& image : find_images(device_link)) {
    if (image.format != ImageFormat::cubin || !changed.empty()) continue;
    const std::vector<Words> names = compare_modules(device_link, image, covered);
    for (size_t i = 0; i < names.size(); ++i) {
      if (!names[i].empty()) changed.push_back(covered.modules[i]);
      for (const std::string& name : without_repeats(names[i]))
        finding.symbols.push_back({without_module_id(name), true});
    }
  }
  if (changed.empty()) return;
  finding.files = {device_link.name()};
  add_files(finding, changed);
  finding.message = says("is a device link of other code than {} {} now", listing(names_of(changed)),
                         changed.size() == 1 ? "holds" : "hold");
  finding.details = {
      "The GPU runs the code and the initial data of the device link, and not those of the objects."};
  finding.fixes.push_back(repeat_device_link(diagnosis.link, device_link, covered));
  if (diagnosis.link.command && device_link.member.empty()) {
    if (Fix anew = one_device_link(diagnosis.link); anew.changes_link())
      finding.fixes.push_back(std::move(anew));
  }
  diagnosis.findings.push_back(std::move(finding));
}

void stale_device_link(Diagnosis& diagnosis) {
  const Files device_links = those_of(diagnosis.link.objects, [](const Binary* object) {
    return object->section(".nv_fatbin") != nullptr && is_device_link_object(*object) &&
           !is_compiler_library(object->path);
  });
  if (device_links.empty()) return;
  const ModulesById modules = modules_by_id(diagnosis.link.objects);
  for (const Binary* device_link : device_links) {
    const Covered covered = covered_by(*device_link, modules);
    try {
      if (!covered.modules.empty()) judge_device_link(diagnosis, *device_link, covered);
    } catch (const InputError& error) {
      diagnosis.findings.push_back(
          unchecked(device_link->name(), fmt::format("was not compared with its objects: {}", error.what()),
                    Bearing::doubt));
    }
  }
}

}  // namespace

const Rule kStaleDeviceLink{.id = "stale-device-link", .from_files = stale_device_link};

}  // namespace accdoctor
