#include <llvm/ADT/DenseSet.h>

#include "resolver/elf/inputs.h"
#include "resolver/loader/loader.h"
#include "resolver/loader/older_copies.h"
#include "resolver/search/search.h"
#include "support/error.h"
#include "support/file_view.h"
#include "support/jobs.h"
#include "support/system.h"
#include "toolchains/installations.h"

namespace accdoctor {
namespace {

struct Folder {
  std::string path;
  bool nearby = false;
  bool searched = false;
  bool only_runtimes = false;
};

/// Nearest first, and each once.
std::vector<Folder> folders_to_survey(const Link& link, const SurveyFolders& given,
                                      const Workspace& workspace) {
  std::map<LibraryFolder::Rank, Words> installed;
  for (const Toolchain* toolchain : all_toolchains()) {
    if (toolchain->library_folders == nullptr) continue;
    for (const LibraryFolder& folder : toolchain->library_folders(link.machine))
      installed[folder.rank].push_back(folder.path);
  }
  Words system = installed[LibraryFolder::Rank::first];
  append(system, installed[LibraryFolder::Rank::system]);
  append(system, system_library_folders(link.machine));
  const auto resolved = [](const Words& folders) {
    std::set<std::string> paths;
    std::ranges::transform(folders, std::inserter(paths, paths.end()), real_path);
    return paths;
  };
  const std::set<std::string> searched = resolved(given.searched);
  const std::set<std::string> not_nearby = resolved(system);

  std::vector<Folder> result;
  std::set<std::string> seen;
  const auto add = [&](const Words& folders, bool nearby) {
    for (const std::string& folder : folders) {
      const std::string path = real_path(folder);
      if ((nearby && not_nearby.contains(path)) || !is_folder(path) || !seen.insert(path).second) continue;
      result.push_back({nearby || folder == "." ? folder : path, nearby, searched.contains(path)});
    }
  };
  add(workspace.search_folders, true);
  add(given.nearby, true);
  // A stale library is common in a build folder, so one that the line does not point to proves little.
  add({"."}, false);
  add(installed[LibraryFolder::Rank::first], false);
  add(given.searched, false);
  add(library_path_from_environment(), false);
  add(system, false);
  add(installed[LibraryFolder::Rank::last], false);
  for (const std::string& folder : installed[LibraryFolder::Rank::runtimes_only])
    result.push_back({.path = folder, .only_runtimes = true});
  return result;
}

/// The files that a library stands for: libm.so is a script.
Files files_behind(const std::string& path, const Link& link, FileStore& store) {
  LinkerLine line{.items = {{.name = path}}, .sysroot = link.sysroot};
  Files files;
  try {
    for (const Input& input : locate_inputs(line, link.machine, store).files)
      append(files, input.file->parts());
  } catch (const InputError&) {
    // Somebody else's damaged or foreign library is no fault of this link.
    return {};
  }
  return files;
}

/// All longer names count as one, which spares hashing megabytes of templates in an index.
constexpr size_t kLongestHashed = 1024;

uint32_t hash_of(const Symbol& symbol) {
  return symbol.name.size() > kLongestHashed ? 0 : symbol.key().hash();
}

struct OfferedNames {
  std::vector<uint32_t> hashes;
};

const std::vector<uint32_t>& hashes_of(const Binary& file) {
  const auto read = [&] {
    OfferedNames names;
    for (const Symbol& symbol : file.symbols) {
      if (symbol.is_offered()) names.hashes.push_back(hash_of(symbol));
    }
    return names;
  };
  return file.derived.get<OfferedNames>(read).hashes;
}

NameHashes hashes_in(const Files& files) {
  if (files.empty()) return std::nullopt;
  std::vector<uint32_t> hashes;
  for (const Binary* file : files) append(hashes, hashes_of(*file));
  return hashes;
}

NameHashes hashes_in_index(const std::string& path, bool must_be_whole) {
  FileStore passing;
  std::vector<uint32_t> hashes;
  const auto add = [&](llvm::StringRef name) {
    hashes.push_back(hash_of({.name = name.take_front(kLongestHashed + 1).split('@').first}));
  };
  if (!passing.visit_index(path, must_be_whole, add)) return std::nullopt;
  return hashes;
}

class ProviderSearch {
 public:
  ProviderSearch(Link& link, Workspace& workspace) : link_(link), workspace_(workspace) {
    for (const Unresolved& symbol : link.unresolved) {
      if (symbol.name != "main" &&
          (symbol.private_in == nullptr || is_compiler_library(symbol.private_in->path)) &&
          !is_made_by_device_link(symbol.name))
        wanted_.insert(symbol.name);
    }
    for (const std::string_view name : wanted_) wanted_hashes_.insert(hash_of({.name = name}));
  }

  void consider(const std::vector<Provider>& providers) {
    prepare_on_all_cores(providers, [&](const Provider& provider) {
      if (may_serve(provider) && !is_in_store(provider)) surveyed_names(provider);
    });
    for (const Provider& provider : providers) {
      if (!may_serve(provider)) continue;
      if (is_in_store(provider) ? take_definitions(provider, workspace_.files) : take_surveyed(provider))
        append_unique(link_.installed_runtimes, runtimes_in(provider));
    }
  }

  /// Whether anything is left that a library of the system might define.
  [[nodiscard]] bool has_open_symbols() const {
    return any_of(wanted_, [&](std::string_view name) {
      return !link_.providers.contains(name) && runtime_of(name, false) == nullptr;
    });
  }

 private:
  [[nodiscard]] bool has_wanted(const std::vector<uint32_t>& hashes) const {
    return any_of(hashes, [&](uint32_t hash) { return wanted_hashes_.contains(hash); });
  }

  static std::vector<RuntimeId> runtimes_in(const Provider& provider) {
    std::vector<RuntimeId> runtimes;
    for (const Runtime& row : all_runtimes()) {
      if (matches(llvm::StringRef(row.libraries).split(' ').first, library_stem(provider.path)))
        runtimes.push_back(row.id);
    }
    return runtimes;
  }

  static bool is_users(const Provider& provider) {
    return provider.nearby || !provider.path.starts_with('/');
  }

  /// What lies in a scratch folder may be made anew.
  [[nodiscard]] bool is_passing(const Provider& provider) const {
    return located(provider.path).find(kTemporaryPrefix) != std::string::npos ||
           workspace_.files.has_substitute(provider.path);
  }

  /// The others are read once for the whole run, and only their hashes are kept.
  [[nodiscard]] bool is_in_store(const Provider& provider) const {
    return is_users(provider) || is_passing(provider);
  }

  [[nodiscard]] bool may_serve(const Provider& provider) const {
    if (is_interposer(provider.path) || is_same_file(provider.path, link_.output)) return false;
    if (!provider.path.ends_with(".a") || !runtimes_in(provider).empty() || is_passing(provider)) return true;
    const NameHashes& listed =
        workspace_.shared->indexed.get({status_of(provider.path).version(), is_users(provider)},
                                       [&] { return hashes_in_index(provider.path, is_users(provider)); });
    return !listed || has_wanted(*listed);
  }

  const NameHashes& surveyed_names(const Provider& provider) {
    return workspace_.shared->surveyed.get({provider.path, link_.machine}, [&] {
      FileStore passing;
      return hashes_in(files_behind(provider.path, link_, passing));
    });
  }

  /// Returns whether the library can be read.
  bool take_surveyed(const Provider& provider) {
    const NameHashes& hashes = surveyed_names(provider);
    if (FileStore passing; hashes && has_wanted(*hashes)) take_definitions(provider, passing);
    return hashes.has_value();
  }

  /// Returns whether the library can be read.
  bool take_definitions(const Provider& provider, FileStore& store) {
    const Files files = files_behind(provider.path, link_, store);
    for (const Binary* file : files) {
      if (!has_wanted(hashes_of(*file))) continue;
      for (const Symbol& symbol : file->symbols) {
        const auto name = symbol.is_offered() ? wanted_.find(symbol.name) : wanted_.end();
        if (name != wanted_.end()) add_unique(link_.providers[*name], provider);
      }
    }
    return !files.empty();
  }

  Link& link_;
  Workspace& workspace_;
  llvm::DenseSet<uint32_t> wanted_hashes_;
  std::unordered_set<std::string_view> wanted_;
};

bool is_part_of_glibc(std::string_view stem) {
  return matches("c m mvec dl pthread rt util resolv anl", stem);
}

/// What -l can name in a folder: a shared library hides the archive of the same name.
Words linkable_files(const std::string& folder, bool static_only) {
  Words files = static_only ? Words{} : list_folder(folder, "lib*.so");
  for (const std::string& archive : list_folder(folder, "lib*.a")) {
    if (static_only || !is_file(archive.substr(0, archive.size() - 1) + "so")) files.push_back(archive);
  }
  // These stand behind the usual names: libm-2.28.so behind libm.so.
  std::erase_if(files, [](const std::string& file) {
    const auto [name, release] = llvm::StringRef(library_stem(file)).split("-2.");
    return name == "c_nonshared" || (!release.empty() && is_part_of_glibc(name));
  });
  return files;
}

void find_providers(Link& link, const std::vector<Folder>& folders, const SurveyFolders& given,
                    bool reads_system, Workspace& workspace) {
  ProviderSearch search(link, workspace);
  std::vector<Provider> likely;
  std::vector<Provider> rest;
  for (const Folder& folder : folders) {
    // A compiler with a sysroot, as conda's, has a glibc of its own, which does not mix with the machine's.
    const bool has_other_glibc = !link.sysroot.empty() && !folder.searched &&
                                 contains(system_library_folders(link.machine), folder.path);
    for (const std::string& path : linkable_files(folder.path, given.static_only)) {
      if (has_other_glibc && is_part_of_glibc(library_stem(path))) continue;
      const Provider provider{path, folder.nearby, !folder.searched};
      if (folder.nearby || is_compiler_library(path)) {
        likely.push_back(provider);
      } else if (!folder.only_runtimes) {
        rest.push_back(provider);
      }
    }
  }
  search.consider(likely);
  // The system has hundreds of libraries, so they are read only when the likely ones leave something open.
  if (reads_system && search.has_open_symbols()) search.consider(rest);
  // A dependency of a dependency may be installed without the name that -l needs.
  if (!search.has_open_symbols()) return;
  for (const Binary* library : link.libraries) search.consider({{library->path, true, true}});
}

/// -l may reach the same file through a link in a folder that is searched anyway.
void spare_folders(Link& link, const Words& searched) {
  std::map<std::string, bool> is_reached;
  for (auto& [name, providers] : link.providers) {
    for (Provider& provider : providers) {
      const auto [known, is_new] = is_reached.try_emplace(provider.path);
      if (is_new) {
        const std::string file = file_name(provider.path);
        const auto first =
            find_if(searched, [&](const std::string& folder) { return is_file(in_folder(folder, file)); });
        known->second = first != searched.end() && is_same_file(in_folder(*first, file), provider.path);
      }
      provider.needs_folder &= !known->second;
    }
  }
}

void find_elsewhere(MissingLibrary& missing, const std::vector<Folder>& folders, const Link& link,
                    bool static_only, FileStore& store) {
  const bool by_loader = missing.needed_by != nullptr;
  if (!missing.found_at.empty() || (by_loader && !missing.rejected.empty())) return;
  const Words names = missing.name.starts_with("-l") ? library_file_names(missing.name.substr(2), static_only)
                                                     : Words{file_name(missing.name)};
  for (const Folder& folder : folders) {
    if (by_loader && file_name(folder.path) == "stubs") continue;
    for (const std::string& name : names) {
      const std::string path = in_folder(folder.path, name);
      if (!is_file(path) || files_behind(path, link, store).empty()) continue;
      missing.found_at = path;
      return;
    }
  }
}

}  // namespace

void survey_machine(Link& link, const SurveyFolders& folders, Workspace& workspace) {
  if (link.unresolved.empty() && link.missing_libraries.empty()) return;
  const std::vector<Folder> all = folders_to_survey(link, folders, workspace);
  Words elsewhere;
  for (const Folder& folder : all) elsewhere.push_back(folder.path);
  find_older_copies(link, elsewhere, workspace);
  for (MissingLibrary& missing : link.missing_libraries)
    find_elsewhere(missing, all, link, folders.static_only, workspace.files);
  if (link.unresolved.empty()) return;
  // While a library is absent, only the user's own and the compilers' prove anything.
  const bool reads_system = !contains(link.gaps, GapKind::missing_library, &Gap::kind);
  find_providers(link, all, folders, reads_system, workspace);
  spare_folders(link, folders.searched);
}

}  // namespace accdoctor
