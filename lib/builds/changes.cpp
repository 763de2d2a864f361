#include "builds/changes.h"

#include <algorithm>
#include <filesystem>

#include "formats/producer.h"
#include "builds/cmake/dependency_holders.h"
#include "support/lists.h"
#include "support/system.h"

namespace accdoctor {
namespace {

using Kind = BuildChange::Kind;

class Translator {
 public:
  Translator(const Finding& finding, const Link& link, const Build& build, const BuildTarget& target)
      : finding_(finding), link_(link), build_(build), target_(target) {}

  std::vector<BuildChange> changes() && {
    return is_whole_ ? std::move(changes_) : std::vector<BuildChange>{};
  }

  void recompile(const CompileEdit& edit) {
    for (const Binary* object : edit.objects) {
      const BuildTarget* owner = owner_of(*object);
      is_whole_ &= owner != nullptr && (edit.need.kind == CompileNeed::Kind::pic ||
                                        identify_producer(*object).family == Family::nvcc);
      if (!is_whole_) return;
      if (edit.need.kind == CompileNeed::Kind::arch) {
        add_archs(*owner, *object, edit.need.archs);
      } else {
        add(edit.need.kind == CompileNeed::Kind::pic ? Kind::pic : Kind::rdc, *owner);
      }
    }
  }

  void device_link(const LinkEdit& edit) {
    // An object that a rule of the project's own makes must go from that rule.
    for (const Input& input : link_.inputs) {
      for (const Binary* part : input.argument ? input.file->parts() : Files{}) {
        if (part->is_linked() || !is_device_link_object(*part)) continue;
        const BuildTarget* owner = owner_of(*part);
        is_whole_ &= owner != nullptr && owner->device_link &&
                     (owner != &target_ || finding_.rule == "duplicate-device-link");
        if (is_whole_ && owner != &target_) add(Kind::no_device_link, *owner);
      }
    }
    if (target_.device_link) return;
    const auto is_own_rdc = [&](const Binary* object) {
      return object->member.empty() && has_rdc(*object) && owner_of(*object) == &target_;
    };
    if (std::ranges::any_of(link_.objects, is_own_rdc)) add(Kind::rdc, target_);
    add(Kind::device_link, target_);
    // A target without CUDA sources would link for the project's default.
    if (edit.device_link.empty() || build_.system != BuildSystem::cmake ||
        std::ranges::any_of(link_.objects, is_own_rdc))
      return;
    Words archs;
    for (const Arch arch : common_archs(rdc_objects())) archs.push_back(to_string(arch));
    if (!archs.empty()) add(Kind::archs, target_, archs);
  }

  void edit(const LinkEdit& edit) {
    is_whole_ = edit.driver.empty() && edit.objects.empty() && !link_.plan.device_link_only &&
                (edit.removed.empty() || finding_.rule == "link-order");
    Words options;
    for (const std::string& flag : edit.flags) {
      if (matches("-fopenacc -acc", flag) && build_.system == BuildSystem::cmake && !language().empty()) {
        add(Kind::openacc, target_, {language()});
      } else {
        options.push_back(flag);
      }
    }
    if (!options.empty()) add(Kind::link_option, target_, options);
    if (edit.libraries.empty()) return;
    for (const BuildTarget* user : users()) {
      for (const Words& words : edit.libraries) library(*user, words);
    }
  }

 private:
  void add(Kind kind, const BuildTarget& target, Words values = {}) {
    add_unique(changes_, BuildChange{kind, &target, std::move(values)});
  }

  [[nodiscard]] Files rdc_objects() const {
    Files objects;
    std::ranges::copy_if(link_.objects, std::back_inserter(objects),
                         [](const Binary* object) { return has_rdc(*object) && !is_device_runtime(object); });
    return objects;
  }

  /// A static library may have its members from an object library.
  [[nodiscard]] const BuildTarget* owner_of(const Binary& file) const {
    const BuildTarget* owner = build_.owner_of(file.path);
    if (owner == nullptr || file.member.empty() || !is_folder(owner->object_folder) || holds(*owner, file))
      return owner;
    const auto maker = std::ranges::find_if(
        build_.targets, [&](const BuildTarget& other) { return other.output.empty() && holds(other, file); });
    return maker == build_.targets.end() ? owner : &*maker;
  }

  static bool holds(const BuildTarget& target, const Binary& member) {
    std::error_code error;
    for (std::filesystem::recursive_directory_iterator entry(target.object_folder, error), end;
         !error && entry != end; entry.increment(error)) {
      if (entry->path().filename() == file_name(member.member)) return true;
    }
    return false;
  }

  void add_archs(const BuildTarget& owner, const Binary& object, const std::vector<Arch>& wanted) {
    Words archs;
    for (const Image& image : find_images(object)) add_unique(archs, arch_name(image));
    for (const Arch arch : wanted) add_unique(archs, to_string(arch));
    add(Kind::archs, owner, archs);
    if (target_.device_link && finding_.rule != "arch-mismatch") add(Kind::archs, target_, archs);
  }

  /// CMake's language of the link; empty where g++ may be linking for CUDA, which has no OpenACC target.
  [[nodiscard]] std::string language() const {
    const Language driver = link_.command ? link_.command->driver.language : Language::unknown;
    const bool has_cxx = std::ranges::any_of(
        link_.objects, [](const Binary* object) { return matches("*.cpp.o *.cxx.o *.cc.o", object->path); });
    if (driver == Language::cxx) return has_cxx ? "CXX" : "";
    return driver == Language::fortran ? "Fortran" : "C";
  }

  /// What a static library needs is its own dependency, and then follows it on every line.
  [[nodiscard]] std::vector<const BuildTarget*> users() const {
    const BuildTarget* owner = build_.owner_of(without_member(finding_.files.front()));
    if (owner == nullptr || !owner->output.ends_with(".a") || build_.system != BuildSystem::cmake)
      return {&target_};
    for (const FindingSymbol& symbol : finding_.symbols) {
      const auto is_elsewhere = [&](const Place& place) {
        return build_.owner_of(without_member(place.file)) != owner;
      };
      if (std::ranges::any_of(symbol.referenced_by, is_elsewhere)) return {&target_};
    }
    return dependency_holders(build_, target_, *owner);
  }

  [[nodiscard]] const BuildTarget* target_named(const std::string& folder, const std::string& word) const {
    if (!word.starts_with("-l")) return build_.owner_of(word);
    for (const char* suffix : {".so", ".a"}) {
      if (const BuildTarget* owner = build_.owner_of(in_folder(folder, "lib" + word.substr(2) + suffix)))
        return owner;
    }
    return nullptr;
  }

  void library(const BuildTarget& user, const Words& words) {
    const std::string folder = words.front().starts_with("-L") ? words.front().substr(2) : "";
    const std::string& last = words.back();
    if (last.starts_with("-L")) {
      add(Kind::library_folder, user, {real_path(folder)});
    } else if (const BuildTarget* own = target_named(folder, last)) {
      add(Kind::own_library, user, {own->name});
    } else if (last == "-lstdc++" && language() == "C" && !link_.plan.nvhpc) {
      add(Kind::cxx_linker, target_);
    } else if (matches("-lcudart -lcudart_static -lcuda -lcublas -lcublasLt -lcufft -lcurand -lcusolver "
                       "-lcusparse -lnvrtc -lnpp[cis]*",
                       last)) {
      add(Kind::toolkit_library, user, {last.substr(2)});
    } else if (last.starts_with("-l")) {
      if (!folder.empty()) add(Kind::library_folder, user, {real_path(folder)});
      // CMake would take the bare name for the target's.
      const bool is_taken =
          std::ranges::find(build_.targets, last.substr(2), &BuildTarget::name) != build_.targets.end();
      add(Kind::library, user, {is_taken ? last : last.substr(2)});
    } else {
      add(Kind::library, user,
          {last.starts_with('-') || words.size() > 1 ? shell_join(words) : real_path(last)});
    }
  }

  const Finding& finding_;
  const Link& link_;
  const Build& build_;
  const BuildTarget& target_;
  std::vector<BuildChange> changes_;
  bool is_whole_ = true;
};

}  // namespace

std::vector<BuildChange> changes_for(const Finding& finding, const Fix& fix, const Link& link,
                                     const Build& build, const BuildTarget& target) {
  Translator translator(finding, link, build, target);
  if (fix.recompile) {
    translator.recompile(*fix.recompile);
  } else if (matches("missing-device-link rdc-in-shared-object duplicate-device-link", finding.rule) &&
             !link.plan.nvhpc) {
    if (fix.edit && fix.edit->driver.empty() && !link.plan.device_link_only)
      translator.device_link(*fix.edit);
  } else if (fix.edit) {
    translator.edit(*fix.edit);
  }
  return std::move(translator).changes();
}

}  // namespace accdoctor
