#include "toolchains/installations.h"

#include "support/system.h"
#include "toolchains/nvhpc/nvhpc.h"

namespace accdoctor {
namespace {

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
        const auto found =
            find_if(names, [&](const std::string& name) { return is_file(in_folder(folder, name)); });
        if (found != names.end()) return in_folder(folder, *found);
      }
    }
  }
  return std::nullopt;
}

std::string find_start_up_object(const Link& link) {
  for (const Binary* library : std::views::reverse(link.libraries)) {
    std::string object = in_folder(folder_of(library->path), "acc_init_link_cuda.o");
    if (is_library_of(runtime(runtime_ids::nvhpc_openacc), library->path) && is_file(object)) return object;
  }
  return "";
}

}  // namespace accdoctor
