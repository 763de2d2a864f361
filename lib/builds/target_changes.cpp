#include "builds/target_changes.h"

#include "support/system.h"
#include "toolchains/hip/hip.h"

namespace accdoctor {
namespace {

using Kind = BuildChange::Kind;

/// What `words` has beyond `others`, with repeats counted.
Words surplus_of(const Words& words, const Words& others) {
  std::multiset<std::string> left(others.begin(), others.end());
  return those_of(words, [&](const std::string& word) { return left.extract(word).empty(); });
}

bool read_compile_change(const StepChange& change, const Build& build, TargetChanges& result) {
  const BuildTarget* owner = build.owner_of(change.step->output);
  for (const std::string& word : surplus_of(change.words, change.step->command.words)) {
    if (owner != nullptr && matches("--offload-arch=* -fgpu-rdc", word)) {
      const bool is_hip = compiles_hip(change.words);
      add_unique(result.changes,
                 BuildChange{is_hip ? Kind::hip_option : Kind::compile_option, owner, {word}});
      continue;
    }
    const bool is_pic = matches("*-fPIC -Xcompiler", word);
    if (owner == nullptr || (!is_pic && !matches("-rdc=true -dc", word))) return false;
    add_unique(result.changes, BuildChange{is_pic ? Kind::pic : Kind::rdc, owner});
  }
  return true;
}

bool read_link_change(const StepChange& change, const Build& build, const BuildTarget& target,
                      TargetChanges& result) {
  const PlacedCommand& given = change.step->command;
  if (!change.device_link.empty() || change.words.front() != given.words.front()) return false;
  Words options;
  for (const std::string& word : surplus_of(change.words, given.words)) {
    const std::string path = real_path(in_folder(given.folder, word));
    if (matches("-l?*", word)) {
      result.changes.push_back({Kind::library, &target, {word}});
    } else if (matches("-L?*", word)) {
      result.changes.push_back(
          {Kind::library_folder, &target, {real_path(in_folder(given.folder, word.substr(2)))}});
    } else if (!matches("[!-]*.a [!-]*.so [!-]*.so.* [!-]*.o", word)) {
      options.push_back(word);
    } else if (const BuildTarget* own = build.owner_of(path); own == nullptr) {
      result.changes.push_back({Kind::library, &target, {path}});
    } else if (own->output == path) {
      result.changes.push_back({Kind::own_library, &target, {own->name}});
    } else {
      return false;
    }
  }
  // Options do not reach a device link, and those that act on the next files would lose their place.
  const auto is_placed = [](const std::string& word) {
    return matches("*as-needed* *whole-archive* *-B* *-group*", word);
  };
  if (!options.empty() && (change.step->kind != BuildStep::Kind::link || any_of(options, is_placed)))
    return false;
  if (!options.empty()) result.changes.push_back({Kind::link_option, &target, options});
  append(result.dropped, surplus_of(given.words, change.words));
  // The same words in another order are beyond this.
  return !result.changes.empty() || !result.dropped.empty();
}

/// The build itself gives a target the run path of each library of the project that it links.
TargetChanges without_own_run_paths(TargetChanges all, const Build& build) {
  Words options;
  for (const BuildChange& change : all.changes) {
    if (change.kind != Kind::own_library) continue;
    const auto own = std::ranges::find(build.targets, change.values.front(), &BuildTarget::name);
    if (own != build.targets.end()) options.push_back("-Wl,-rpath," + folder_of(own->output));
  }
  for (BuildChange& change : all.changes)
    std::erase_if(change.values, [&](const std::string& word) { return contains(options, word); });
  std::erase_if(all.changes, [](const BuildChange& change) {
    return change.kind == Kind::link_option && change.values.empty();
  });
  return all;
}

}  // namespace

bool survives_generator(const BuildChange& change) {
  return none_of(change.values, [&](llvm::StringRef value) {
    // They write a directory into -Wl,-rpath, where a comma ends it.
    const bool is_path =
        value.starts_with("/") && (change.kind == Kind::library || change.kind == Kind::library_folder);
    return value.find_first_of(";\\\n") != llvm::StringRef::npos || value.contains("$<") ||
           value.contains("$(") || (is_path && value.contains(','));
  });
}

std::optional<TargetChanges> target_changes(const BuildRepair& repair, const Build& build) {
  TargetChanges result{repair.changes};
  const auto is_read = [&](const StepChange& change) {
    return change.step->kind == BuildStep::Kind::compile
               ? read_compile_change(change, build, result)
               : read_link_change(change, build, *repair.target, result);
  };
  if (result.changes.empty() && (repair.steps.empty() || !all_of(repair.steps, is_read))) return std::nullopt;
  if (!all_of(result.changes, survives_generator)) return std::nullopt;
  return without_own_run_paths(result, build);
}

}  // namespace accdoctor
