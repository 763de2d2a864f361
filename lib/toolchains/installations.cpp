#include "toolchains/installations.h"

#include <algorithm>
#include <array>
#include <ranges>
#include <utility>

#include "support/lists.h"
#include "support/system.h"

namespace accdoctor {
namespace {

std::string processor(Machine machine) {
  return machine == Machine::ppc64le ? "powerpc64le" : std::string(to_string(machine));
}

Words cuda_roots() {
  Words roots;
  if (const auto nvcc = find_program("nvcc")) roots.push_back(folder_of(folder_of(real_path(*nvcc))));
  append(roots,
         Words{environment_variable("CUDA_HOME"), environment_variable("CUDA_PATH"), "/usr/local/cuda"});
  return roots;
}

/// The releases below an installation's prefix, newest first.
Words nvhpc_releases(const std::string& folder, Machine machine) {
  Words releases;
  for (const std::string& level : {folder, in_folder(folder, "Linux_" + std::string(to_string(machine))),
                                   in_folder(folder, "linux86-64"), in_folder(folder, "linux86-64-llvm"),
                                   in_folder(folder, "linuxpower")})
    append(releases, list_folder(level, "[0-9]*.[0-9]*"));
  std::ranges::stable_sort(releases, std::greater{},
                           [](const std::string& root) { return parse_version(file_name(root)); });
  return releases;
}

Words nvhpc_places() {
  Words places;
  for (const char* variable : {"NVHPC_ROOT", "CRAY_NVIDIA_PREFIX", "NVCOMPILERS", "NVHPC", "PGI"})
    places.push_back(environment_variable(variable));
  std::erase(places, "");
  append(places, Words{"/opt/nvidia/hpc_sdk", "/opt/pgi"});
  return places;
}

}  // namespace

Machine this_machine() {
#ifdef __aarch64__
  return Machine::aarch64;
#elif defined(__powerpc64__)
  return Machine::ppc64le;
#else
  return Machine::x86_64;
#endif
}

Words system_library_folders(Machine machine) {
  const std::string triple = processor(machine) + "-linux-gnu";
  return {"/lib/" + triple, "/usr/lib/" + triple, "/lib64", "/usr/lib64", "/lib", "/usr/lib"};
}

Words gcc_library_folders(Machine machine) {
  Words releases;
  for (const std::string& target :
       list_folder("/usr/lib/gcc", processor(machine) + "-* " + std::string(to_string(machine)) + "-*")) {
    for (const std::string& release : list_folder(target, "[0-9]*")) {
      if (is_file(in_folder(release, "libgcc.a"))) releases.push_back(release);
    }
  }
  if (releases.empty()) return {};
  return {std::ranges::max(
      releases, {}, [](const std::string& folder) { return parse_version(file_name(folder) + ".0"); })};
}

Words cuda_library_folders() {
  for (const std::string& root : cuda_roots()) {
    if (root.empty()) continue;
    Words folders{in_folder(root, "lib64"), in_folder(root, "lib")};
    for (const std::string& target : list_folder(in_folder(root, "targets"), "*"))
      folders.push_back(in_folder(target, "lib"));
    for (const std::string& folder : folders) {
      if (!list_folder(folder, "libcudart*").empty()) return {folder, in_folder(folder, "stubs")};
    }
  }
  return {};
}

bool has_device_optimiser() {
  return std::ranges::any_of(cuda_roots(), [](const std::string& root) {
    return !root.empty() && !list_folder(in_folder(root, "nvvm/lib64"), "libnvvm.so*").empty();
  });
}

Words nvhpc_library_folders(Machine machine) {
  Words roots;
  if (const auto driver = find_program("nvfortran"))
    roots.push_back(folder_of(folder_of(folder_of(real_path(*driver)))));
  for (const std::string& place : nvhpc_places()) {
    roots.push_back(place);
    append(roots, nvhpc_releases(place, machine));
  }
  for (const std::string& root : roots) {
    if (!is_folder(in_folder(root, "compilers/lib"))) continue;
    Words folders;
    for (const char* folder :
         {"math_libs/lib64", "cuda/lib64", "comm_libs/nccl/lib", "comm_libs/nvshmem/lib", "compilers/lib"}) {
      folders.push_back(in_folder(root, folder));
    }
    return folders;
  }
  return {};
}

std::optional<std::string> find_nvhpc_driver(const Words& names, const std::string& given,
                                             std::optional<Version> release) {
  for (const std::string& name : given.empty() ? names : Words{}) {
    if (find_program(name)) return name;
  }
  for (const std::string& place : given.empty() ? nvhpc_places() : Words{given}) {
    Words roots = nvhpc_releases(place, this_machine());
    std::ranges::stable_partition(
        roots, [&](const std::string& root) { return parse_version(file_name(root)) == release; });
    roots.insert(roots.begin(), place);
    for (const std::string& root : roots) {
      for (const std::string& folder : {in_folder(root, "compilers/bin"), in_folder(root, "bin"), root}) {
        const auto found = std::ranges::find_if(
            names, [&](const std::string& name) { return is_file(in_folder(folder, name)); });
        if (found != names.end()) return in_folder(folder, *found);
      }
    }
  }
  return std::nullopt;
}

Words flang_library_folders() {
  Words roots = list_folder("/usr/lib", "llvm-*");
  for (const char* name : {"flang-new", "flang"}) {
    if (const auto flang = find_program(name)) roots.push_back(folder_of(folder_of(real_path(*flang))));
  }
  Words folders;
  for (const std::string& root : std::views::reverse(roots)) {
    if (is_file(in_folder(root, "lib/libFortranRuntime.a"))) add_unique(folders, in_folder(root, "lib"));
  }
  return folders;
}

Arch oldest_arch(Version toolkit) {
  constexpr std::array<std::pair<int, int>, 4> kOldestFromMajor{{{13, 75}, {12, 50}, {11, 35}, {9, 30}}};
  for (const auto& [major, number] : kOldestFromMajor) {
    if (toolkit.major >= major) return {number};
  }
  return {};
}

}  // namespace accdoctor
