#include "builds/changes.h"

#include <llvm/ADT/STLExtras.h>

#include "support/error.h"
#include "support/system.h"
#include "toolchains/cuda/nvlink.h"
#include "toolchains/edits.h"
#include "toolchains/hip/hip.h"
#include "toolchains/link_fixes.h"
#include "toolchains/llvm/offload.h"
#include "toolchains/nvhpc/nvhpc.h"

namespace accdoctor {
namespace {

using Kind = BuildChange::Kind;

/// A build file that cannot be read leaves a finding its other fixes.
std::optional<Fix> in_words_of(const Build& build, const std::vector<BuildChange>& changes) {
  try {
    return build.system->describe(changes, build);
  } catch (const InputError&) {
    return std::nullopt;
  }
}

class Translator {
 public:
  Translator(const Finding& finding, const Link& link, const Build& build, const BuildTarget& target)
      : finding_(finding), link_(link), build_(build), target_(target) {}

  /// What makes the build do what the fix says. Empty if that is not known.
  std::vector<BuildChange> changes_for(const Fix& fix, FileStore& store) && {
    if (const Recompile* remedy = fix.recompile()) {
      recompile(*remedy, objects_of(*remedy, store));
    } else if (link_.plan.device_link_only) {
      return {};
    } else if (const auto* step = find_remedy<LinkDeviceCode>(fix.remedies)) {
      if (!is_by_nvhpc(link_.plan)) device_link(*step);
    } else {
      change_link(fix.remedies);
    }
    return is_whole_ ? std::move(changes_) : std::vector<BuildChange>{};
  }

 private:
  void recompile(const Recompile& remedy, const Files& objects) {
    is_whole_ = objects.size() >= remedy.objects.size() && remedy.need.kind != CompileNeed::Kind::host_option;
    for (const Binary* object : objects) {
      const BuildTarget* owner = owner_of(*object);
      if (owner != nullptr && !remedy.need.archs.empty() && !openmp_offload_options({object}).empty()) {
        for (const std::string& option : options_for(remedy.need, driver_for(drivers::clang, Language::c)))
          add(Kind::compile_option, *owner, {option});
        continue;
      }
      const bool is_for_hip = remedy.need.kind != CompileNeed::Kind::pic && is_hip_object(*object);
      is_whole_ &= owner != nullptr && (remedy.need.kind == CompileNeed::Kind::pic || is_for_hip ||
                                        identify_producer(*object).family == Family::nvcc);
      if (!is_whole_) return;
      if (is_for_hip) {
        for (const std::string& option : options_for(remedy.need, driver_for(drivers::hipcc, Language::cxx)))
          add(Kind::hip_option, *owner, {option});
      } else if (remedy.need.kind == CompileNeed::Kind::arch) {
        add_archs(*owner, *object, remedy);
      } else {
        add(remedy.need.kind == CompileNeed::Kind::pic ? Kind::pic : Kind::rdc, *owner);
      }
    }
  }

  void device_link(const LinkDeviceCode& step) {
    // An object that a rule of the project's own makes must go from that rule.
    for (const Input& input : link_.inputs) {
      for (const Binary* part : input.argument ? input.file->parts() : Files{}) {
        if (part->is_linked() || !is_device_link_object(*part)) continue;
        const BuildTarget* owner = owner_of(*part);
        is_whole_ &= owner != nullptr && owner->device_link && (owner != &target_ || step.ends_repeat);
        if (is_whole_ && owner != &target_) add(Kind::no_device_link, *owner);
      }
    }
    if (target_.device_link) return;
    const auto is_own_rdc = [&](const Binary* object) {
      return object->member.empty() && has_rdc(*object) && owner_of(*object) == &target_;
    };
    if (any_of(link_.objects, is_own_rdc)) add(Kind::rdc, target_);
    add(Kind::device_link, target_);
    if (step.command.empty() || !build_.system->has_default_archs || any_of(link_.objects, is_own_rdc))
      return;
    Words archs;
    for (const Arch arch : common_archs(rdc_objects())) archs.push_back(to_string(arch));
    if (!archs.empty()) add(Kind::archs, target_, archs);
  }

  void change_link(const Remedies& remedies) {
    Words options;
    const auto translate = llvm::makeVisitor(
        [&](const AddOptions& remedy) {
          const Words words = spell({remedy}, link_.syntax());
          if (words.empty()) return;
          // The place of a run path does not matter.
          if (remedy.after_files && !matches("*-rpath*", join(words, ""))) {
            add_to_users(Kind::library, shell_join(words));
          } else if (remedy.enables_openacc && build_.system->knows_openacc && !language().empty()) {
            add(Kind::openacc, target_, {language()});
          } else {
            append(options, words);
          }
        },
        [&](const AddLibrary& remedy) { library(remedy); },
        [&](const AddFolder& remedy) { add_to_users(Kind::library_folder, real_path(remedy.path)); },
        [&](const AddFile& remedy) {
          const BuildTarget* own = build_.owner_of(remedy.path);
          // The objects of an object library come first by themselves.
          is_whole_ &= !remedy.before_inputs || (own != nullptr && own->output.empty());
          add_to_users(own == nullptr ? Kind::library : Kind::own_library,
                       own == nullptr ? real_path(remedy.path) : own->name);
        },
        [&](const DropArgument& remedy) { is_whole_ &= remedy.is_moved; },
        [&](const auto&) { is_whole_ = false; });
    for (const Remedy& remedy : remedies) std::visit(translate, remedy);
    if (!options.empty()) add(Kind::link_option, target_, options);
  }

  void add_to_users(Kind kind, const std::string& value) {
    for (const BuildTarget* user : users()) add(kind, *user, {value});
  }

  void add(Kind kind, const BuildTarget& target, Words values = {}) {
    add_unique(changes_, BuildChange{kind, &target, std::move(values)});
  }

  [[nodiscard]] Files rdc_objects() const {
    const Files objects = those_of(
        link_.objects, [](const Binary* object) { return has_rdc(*object) && !is_device_runtime(object); });
    return objects;
  }

  /// A static library may have its members from an object library.
  [[nodiscard]] const BuildTarget* owner_of(const Binary& file) const {
    const BuildTarget* owner = build_.owner_of(file.path);
    if (owner == nullptr || file.member.empty() || !is_folder(owner->object_folder) || holds(*owner, file))
      return owner;
    const auto maker = find_if(
        build_.targets, [&](const BuildTarget& other) { return other.output.empty() && holds(other, file); });
    return maker == build_.targets.end() ? owner : &*maker;
  }

  static bool holds(const BuildTarget& target, const Binary& member) {
    return any_of(list_tree(target.object_folder, "*"),
                  [&](const std::string& path) { return file_name(path) == file_name(member.member); });
  }

  void add_archs(const BuildTarget& owner, const Binary& object, const Recompile& remedy) {
    Words archs;
    for (const Image& image : find_images(object)) add_unique(archs, arch_name(image));
    for (const Arch arch : remedy.need.archs) add_unique(archs, to_string(arch));
    add(Kind::archs, owner, archs);
    if (target_.device_link && !remedy.suits_link) add(Kind::archs, target_, archs);
  }

  /// CMake's language of the link; empty where g++ may be linking for CUDA, which has no OpenACC target.
  [[nodiscard]] std::string language() const {
    const Language driver = link_.command ? link_.command->driver.language : Language::unknown;
    const bool has_cxx = any_of(
        link_.objects, [](const Binary* object) { return matches("*.cpp.o *.cxx.o *.cc.o", object->path); });
    if (driver == Language::cxx) return has_cxx ? "CXX" : "";
    return driver == Language::fortran ? "Fortran" : "C";
  }

  /// What a static library needs is its own dependency, and then follows it on every line.
  [[nodiscard]] std::vector<const BuildTarget*> users() const {
    const BuildTarget* owner = build_.owner_of(without_member(finding_.files.front()));
    if (owner == nullptr || !owner->output.ends_with(".a") || build_.system->dependency_holders == nullptr)
      return {&target_};
    for (const FindingSymbol& symbol : finding_.symbols) {
      const auto is_elsewhere = [&](const Place& place) {
        return build_.owner_of(without_member(place.file)) != owner;
      };
      if (any_of(symbol.referenced_by, is_elsewhere)) return {&target_};
    }
    return build_.system->dependency_holders(build_, target_, *owner);
  }

  [[nodiscard]] const BuildTarget* target_of(const AddLibrary& library) const {
    for (const std::string& file : library_file_names(library.name, false)) {
      if (const BuildTarget* owner = build_.owner_of(in_folder(library.folder, file))) return owner;
    }
    return nullptr;
  }

  void library(const AddLibrary& library) {
    const std::string& name = library.name;
    if (const BuildTarget* own = target_of(library)) {
      add_to_users(Kind::own_library, own->name);
    } else if (name == "stdc++" && language() == "C" && !is_by_nvhpc(link_.plan)) {
      add(Kind::cxx_linker, target_);
    } else if (is_packaged_cuda_library(name)) {
      add_to_users(Kind::toolkit_library, name);
    } else {
      if (!library.folder.empty()) add_to_users(Kind::library_folder, real_path(library.folder));
      // The bare name would be taken for the target's.
      const bool is_taken = contains(build_.targets, name, &BuildTarget::name);
      add_to_users(Kind::library, is_taken ? "-l" + name : name);
    }
  }

  const Finding& finding_;
  const Link& link_;
  const Build& build_;
  const BuildTarget& target_;
  std::vector<BuildChange> changes_;
  bool is_whole_ = true;
};

/// Returns the changes that it has worded.
std::vector<BuildChange> add_build_fix(Finding& finding, const Link& link, const Build& build,
                                       const BuildTarget& target, FileStore& store) {
  std::vector<Fix> fixes = build.system->describe == nullptr ? std::vector<Fix>{} : finding.fixes;
  // Of -no-pie and -fPIC, a project wants the second.
  std::ranges::stable_partition(fixes, [](const Fix& fix) {
    return fix.recompile() != nullptr && fix.recompile()->need.kind == CompileNeed::Kind::pic;
  });
  for (const Fix& fix : fixes) {
    std::vector<BuildChange> changes = changes_for(fix, finding, link, build, target, store);
    const std::optional<Fix> worded = changes.empty() ? std::nullopt : in_words_of(build, changes);
    if (!worded) continue;
    finding.fixes.insert(finding.fixes.begin(), *worded)->kind = fix.kind;
    return changes;
  }
  return {};
}

}  // namespace

std::vector<BuildChange> changes_for(const Fix& fix, const Finding& finding, const Link& link,
                                     const Build& build, const BuildTarget& target, FileStore& store) {
  return Translator(finding, link, build, target).changes_for(fix, store);
}

size_t declaring_line(const BuildTarget& target, const Build& build) {
  try {
    return build.system->line_of(target);
  } catch (const InputError&) {
    return 1;
  }
}

void add_build_fixes(std::vector<Finding>& findings, const Link& link, const Build& build,
                     const BuildTarget& target, FileStore& store) {
  std::vector<std::pair<Finding*, const BuildTarget*>> worded;
  std::vector<BuildChange> all;
  for (Finding& finding : findings) {
    const std::vector<BuildChange> changes = add_build_fix(finding, link, build, target, store);
    const BuildTarget* changed = changes.empty() ? &target : changes.front().target;
    if (!changes.empty() && is_fault(finding)) {
      worded.emplace_back(&finding, changed);
      for (const BuildChange& change : changes) add_unique(all, change);
    }
    if (build.system->line_of == nullptr || !is_file(changed->build_file)) continue;
    finding.origin.build_file = changed->build_file;
    finding.origin.build_line = declaring_line(*changed, build);
  }
  if (!build.system->has_one_snippet) return;
  for (const auto& [finding, changed] : worded) {
    const auto is_its = [&](const BuildChange& change) { return change.target == changed; };
    if (const std::optional<Fix> merged = in_words_of(build, those_of(all, is_its)))
      finding->fixes.front().snippet = merged->snippet;
  }
}

}  // namespace accdoctor
