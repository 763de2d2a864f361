#include "builds/build_folder.h"

#include <algorithm>

#include "builds/cmake/files.h"
#include "builds/ninja/tools.h"
#include "support/error.h"
#include "support/system.h"

namespace accdoctor {

const BuildTarget* Build::owner_of(const std::string& path) const {
  const std::string file = real_path(path);
  const auto owner = std::ranges::find_if(targets, [&](const BuildTarget& target) {
    return file == target.output ||
           (!target.object_folder.empty() && file.starts_with(target.object_folder + "/"));
  });
  return owner == targets.end() ? nullptr : &*owner;
}

bool is_build_root(const std::string& folder) {
  return is_file(in_folder(folder, "CMakeCache.txt")) || is_file(in_folder(folder, "build.ninja"));
}

std::optional<std::string> find_build_root(const std::string& folder) {
  if (is_build_root(folder)) return real_path(folder);
  if (!is_folder(in_folder(folder, "CMakeFiles"))) return std::nullopt;
  for (std::string above = real_path(folder); above != "/";) {
    above = folder_of(above);
    if (is_build_root(above)) return above;
    if (above == ".") break;
  }
  return std::nullopt;
}

Build read_build(const std::string& root) {
  Build build{.root = real_path(root)};
  if (is_file(in_folder(root, "CMakeCache.txt"))) {
    read_cmake_files(build);
  } else {
    build.system = is_folder(in_folder(root, "meson-private")) ? BuildSystem::meson : BuildSystem::ninja;
  }
  if (is_file(in_folder(root, "build.ninja"))) read_ninja_links(build);
  return build;
}

}  // namespace accdoctor
