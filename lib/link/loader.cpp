#include "link/loader.h"

#include <algorithm>
#include <map>
#include <set>

#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>

#include "support/lists.h"
#include "support/system.h"
#include "toolchain/installations.h"

namespace accdoctor {
namespace {

class Loader {
 public:
  Loader(const Binary& root, const Words& library_path, Workspace& workspace, const Substitute& substitute)
      : root_(root), library_path_(library_path), workspace_(workspace), substitute_(substitute) {
    if (!root.dynamic.soname.empty()) process_.by_name[root.dynamic.soname] = &root;
    by_path_[real_path(root.path)] = &root;
  }

  Process load() && {
    load_needed(root_);
    // Breadth first: the list grows while it is walked.
    size_t next = 0;
    while (next < process_.libraries.size()) load_needed(*process_.libraries[next++]);
    check_versions(root_);
    for (const Binary* library : process_.libraries) check_versions(*library);
    return std::move(process_);
  }

 private:
  void load_needed(const Binary& user) {
    for (const std::string& name : user.dynamic.needed) {
      if (process_.by_name.contains(name)) continue;
      MissingLibrary missing{.name = name, .needed_by = &user};
      const Binary* library = search(name, user, missing);
      if (library == nullptr) {
        library = substitute_ ? substitute_(name) : nullptr;
        if (library != nullptr) missing.found_at = library->path;
        if (library == nullptr) process_.unread.push_back(name);
        process_.missing.push_back(std::move(missing));
      }
      process_.by_name[name] = library == nullptr ? nullptr : add(*library, user);
    }
  }

  const Binary* add(const Binary& library, const Binary& user) {
    const auto [entry, is_new] = by_path_.try_emplace(real_path(library.path), &library);
    if (is_new) {
      process_.libraries.push_back(&library);
      loaded_by_[&library] = &user;
      if (!library.dynamic.soname.empty()) process_.by_name.try_emplace(library.dynamic.soname, &library);
    }
    return entry->second;
  }

  [[nodiscard]] Words folders_for(const Binary& user) const {
    Words folders;
    if (user.dynamic.runpath.empty()) {
      for (const Binary* file = &user; file != nullptr;
           file = file == &root_ ? nullptr : loaded_by_.at(file)) {
        if (file->dynamic.runpath.empty()) append(folders, expand_run_path(file->dynamic.rpath, *file));
      }
    }
    append(folders, expand_run_path(library_path_, root_));
    append(folders, expand_run_path(user.dynamic.runpath, user));
    return folders;
  }

  const Binary* search(const std::string& name, const Binary& user, MissingLibrary& missing) {
    Words candidates;
    if (name.find('/') != std::string::npos) {
      candidates = expand_run_path({name}, user);
    } else {
      missing.searched = folders_for(user);
      for (const std::string& folder : missing.searched) candidates.push_back(in_folder(folder, name));
      append(candidates, workspace_.loader_cache.paths_of(name));
      for (const std::string& folder : system_library_folders(root_.machine))
        candidates.push_back(in_folder(folder, name));
    }
    for (const std::string& path : candidates) {
      if (const Binary* library = open_library(path, root_.machine, workspace_.files)) return library;
      if (is_file(path))
        missing.rejected =
            fmt::format("{} is not a sound shared library for {}", path, to_string(root_.machine));
    }
    return nullptr;
  }

  void check_versions(const Binary& user) {
    std::set<std::string> reported;
    for (const VersionNeed& need : user.dynamic.versions_needed) {
      const auto library = process_.by_name.find(need.library);
      if (library == process_.by_name.end() || library->second == nullptr) continue;
      const Words& versions = library->second->dynamic.versions_defined;
      // The loader only warns of a library that defines no version, but aborts on one without a version
      // table.
      const bool tolerated = versions.empty() && (!library->second->dynamic.versions_needed.empty() ||
                                                  library->second->sections.empty());
      if (tolerated || contains(versions, need.version) || !reported.insert(need.library).second) continue;
      process_.missing.push_back(
          {.name = need.library,
           .needed_by = &user,
           .rejected = fmt::format("{} lacks the symbol version {}", library->second->path, need.version)});
      process_.unread.push_back(need.library);
    }
  }

  const Binary& root_;
  const Words& library_path_;
  Workspace& workspace_;
  const Substitute& substitute_;
  Process process_;

  std::map<std::string, const Binary*> by_path_;
  std::map<const Binary*, const Binary*> loaded_by_;
};

}  // namespace

Process load_process(const Binary& root, const Words& library_path, Workspace& workspace,
                     const Substitute& substitute) {
  return Loader(root, library_path, workspace, substitute).load();
}

Words expand_run_path(const Words& entries, const Binary& owner) {
  // A program's $ORIGIN follows symbolic links; a library's is where it was found.
  const std::string origin =
      folder_of(owner.kind == FileKind::executable ? real_path(owner.path) : owner.path);
  const std::string machine(to_string(owner.machine));
  Words folders;
  for (const std::string& entry : entries) {
    // $LIB is fixed when glibc is built, in one of these two ways.
    for (const std::string& lib : {"lib/" + machine + "-linux-gnu", std::string("lib64")}) {
      std::string folder = entry;
      for (const auto& [token, text] : {std::pair{"ORIGIN", origin}, {"LIB", lib}, {"PLATFORM", machine}}) {
        folder = llvm::join(llvm::split(folder, fmt::format("${{{}}}", token)), text);
        folder = llvm::join(llvm::split(folder, fmt::format("${}", token)), text);
      }
      add_unique(folders, folder);
    }
  }
  return folders;
}

Words library_path_from_environment() {
  const std::string value = environment_variable("LD_LIBRARY_PATH");
  Words folders;
  if (value.empty()) return folders;
  for (const llvm::StringRef folder : llvm::split(value, ':'))
    folders.push_back(folder.empty() ? "." : folder.str());
  return folders;
}

const Binary* open_library(const std::string& path, Machine machine, FileStore& store) {
  const Binary* file = store.try_open(path);
  return file != nullptr && file->is_linked() && file->machine == machine ? file : nullptr;
}

}  // namespace accdoctor
