#include "builds/cmake/cmake.h"
#include "builds/cmake/definitions.h"
#include "builds/cmake/target_editor.h"
#include "builds/target_changes.h"
#include "support/system.h"

namespace accdoctor {
namespace {

using Kind = BuildChange::Kind;

struct PackagedLibrary {
  std::string_view names;
  const char* package;
  const char* target;
};

/// A project that finds one of these packages gets its imported target in place of the library's name.
constexpr std::array<PackagedLibrary, 8> kPackagedLibraries{{{"z", "ZLIB", "ZLIB::ZLIB"},
                                                             {"bz2", "BZip2", "BZip2::BZip2"},
                                                             {"lzma", "LibLZMA", "LibLZMA::LibLZMA"},
                                                             {"png png16", "PNG", "PNG::PNG"},
                                                             {"jpeg", "JPEG", "JPEG::JPEG"},
                                                             {"pthread", "Threads", "Threads::Threads"},
                                                             {"blas", "BLAS", "BLAS::BLAS"},
                                                             {"lapack", "LAPACK", "LAPACK::LAPACK"}}};

class CMakePatcher {
 public:
  CMakePatcher(const Build& build, BuildFiles& files) : build_(build), files_(files) {}

  void apply(const BuildChange& change) {
    target_ = change.target;
    const std::string value = change.values.empty() ? "" : change.values.front();
    if (const std::string language = language_for(change); !language.empty())
      edit([&](TargetEditor& now, auto&) {
        now.enable_language(language, contains(build_.languages, language));
      });
    if (const auto property = property_for(change)) {
      set_property(property->first, property->second);
    } else if (const auto imported = imported_target_for(change)) {
      add_library(imported->second);
      edit([&](TargetEditor& now, auto&) {
        if (now.finder_of(imported->first, imported->second) == nullptr)
          now.find_package(imported->first, imported->second);
      });
    } else if (change.kind == Kind::library_folder) {
      add_item("target_link_directories", target_->output.ends_with(".a") ? "PUBLIC" : "PRIVATE",
               path_word(value));
    } else if (const std::string packaged = packaged_target(change); !packaged.empty()) {
      add_library(packaged);
    } else if (change.kind == Kind::link_option) {
      add_item("target_link_options", "PRIVATE", link_option_word(change.values));
    } else if (change.kind == Kind::compile_option) {
      add_item("target_compile_options", "PRIVATE", cmake_word(value));
    } else if (change.kind == Kind::hip_option) {
      add_item("target_compile_options", "PRIVATE", hip_option_word(value, build_));
    } else {
      if (change.kind == Kind::own_library) refuse_cycle(value);
      add_library(path_word(value));
    }
  }

  void drop(const BuildTarget& target, const std::string& word) {
    target_ = &target;
    edit([&](TargetEditor& now, auto&) {
      if (!now.drop(word)) throw UncertainPlace("its own commands do not spell out " + word);
    });
  }

 private:
  /// For each definition of the target, as the files are now and as they were.
  void edit(const std::function<void(TargetEditor&, const TargetEditor&)>& work) {
    if (target_->object_folder.empty()) throw UncertainPlace("a custom command links it");
    const ListsOutline before = read_outline(build_, target_->build_file, unedited_);
    const std::vector<const Statement*> definitions = find_definitions(before, build_, *target_);
    for (size_t i = 0; i < definitions.size(); ++i) {
      const ListsOutline outline = read_outline(build_, target_->build_file, files_);
      TargetEditor now(outline, *target_, *find_definitions(outline, build_, *target_).at(i), files_);
      work(now, TargetEditor(before, *target_, *definitions[i], unedited_));
    }
  }

  void set_property(const std::string& name, const std::string& value) {
    edit([&](TargetEditor& now, const TargetEditor& before) {
      if (name == "POSITION_INDEPENDENT_CODE" &&
          now.has_word("target_compile_options", "*-fno-pi[ce] *-fno-PI[CE] *-fpie *-fPIE"))
        throw UncertainPlace("its target_compile_options would undo that, and must lose that flag too");
      const std::string present = now.property(name);
      if (present == before.property(name) || name != "CUDA_ARCHITECTURES") {
        now.set_property(name, value);
        return;
      }
      // An earlier link has asked for these.
      const auto items = [](const std::string& list) { return split(replaced(list, "\"", ""), ';'); };
      Words archs = items(present);
      append_unique(archs, items(value));
      now.set_property(name, '"' + join(archs, ";") + '"');
    });
  }

  void add_library(const std::string& item) {
    // What an outside archive needs must follow it.
    const Words link = target_->link.value_or(PlacedCommand{}).words;
    const bool has_order = any_of(link, [](const std::string& word) {
      return matches("/*.a *--as-needed* -static* *-Bstatic*", word);
    });
    edit([&](TargetEditor& now, const TargetEditor& before) {
      if (now.count(item) == before.count(item))
        now.add_library(item, has_order || before.count(item) > 0 || contains(link, "-l" + item));
    });
  }

  void add_item(const std::string& command, const std::string& scope, const std::string& item) {
    edit([&](TargetEditor& now, const TargetEditor& before) {
      if (now.count(item) == before.count(item)) now.add_item(command, scope, item);
    });
  }

  /// Empty unless the project already requires a package that has this library or option.
  std::string packaged_target(const BuildChange& change) {
    const std::string value = join(change.values, " ");
    std::string package;
    std::string item;
    for (const PackagedLibrary& library : kPackagedLibraries) {
      if (change.kind == Kind::library && matches(library.names, value))
        std::tie(package, item) = std::pair(library.package, library.target);
    }
    if (package.empty()) return "";
    bool is_found = true;
    edit([&](TargetEditor& now, const TargetEditor& before) {
      const Statement* finder = now.finder_of(package, item);
      is_found &= finder != nullptr && contains(finder->words, "REQUIRED") && before.count(item) == 0 &&
                  !contains(finder->words, "CONFIG");
    });
    return is_found ? item : "";
  }

  /// CMake allows a cycle only among static libraries.
  void refuse_cycle(const std::string& name) const {
    std::vector<const BuildTarget*> reached;
    const auto reach = [&](const std::string& word) {
      const auto named = std::ranges::find(build_.targets, word, &BuildTarget::name);
      if (named != build_.targets.end()) add_unique(reached, &*named);
    };
    reach(name);
    for (size_t i = 0; i < reached.size(); ++i) {
      const BuildTarget& other = *reached[i];
      if (&other == target_ && (target_->link || reached.front()->link))
        throw UncertainPlace(name + " depends on it, and CMake refuses such a cycle");
      for (const std::string& word : read_lists_facts(other).libraries) reach(word);
      for (const std::string& word : other.link.value_or(PlacedCommand{}).words) {
        if (file_name(word) == file_name(target_->output)) reach(target_->name);
      }
    }
  }

  /// A path in the project must hold in another copy of it too.
  [[nodiscard]] std::string path_word(const std::string& word) const {
    std::array<std::pair<std::string, std::string>, 2> roots{
        {{build_.root, "${CMAKE_BINARY_DIR}"}, {build_.source_folder, "${CMAKE_SOURCE_DIR}"}}};
    if (build_.root.size() <= build_.source_folder.size()) std::swap(roots[0], roots[1]);
    for (const auto& [folder, variable] : roots) {
      if (!(word + "/").starts_with(folder + "/")) continue;
      std::string rest = cmake_word(word.substr(folder.size()));
      return rest.insert(rest.starts_with('"') ? 1 : 0, variable);
    }
    return cmake_word(word);
  }

  const Build& build_;
  BuildFiles& files_;
  BuildFiles unedited_;
  const BuildTarget* target_ = nullptr;
};

}  // namespace

PatchOutcome patch_cmake(const BuildRepair& repair, const Build& build, BuildFiles& files) {
  const std::optional<TargetChanges> wanted = target_changes(repair, build);
  if (!wanted) return {.advice = "make the build run these commands, for which CMake has no simple words"};
  BuildFiles draft = files;
  CMakePatcher patcher(build, draft);
  try {
    for (const std::string& word : wanted->dropped) patcher.drop(*repair.target, word);
    for (const BuildChange& change : wanted->changes) patcher.apply(change);
  } catch (const UncertainPlace& doubt) {
    const std::optional<Fix> fix = wanted->dropped.empty() ? cmake_fix(wanted->changes, build) : std::nullopt;
    return {.advice = fmt::format("{} ({})", fix ? fix->description : "make the build run these commands",
                                  doubt.what()),
            .lines = fix ? fix->snippet : ""};
  }
  files = std::move(draft);
  return {.is_made = true, .advice = stays_stale(wanted->changes, build) ? "build with --clean-first" : ""};
}

}  // namespace accdoctor
