#include "resolver/search/search.h"
#include "support/source_names.h"
#include "support/system.h"
#include "toolchains/toolchain.h"

namespace accdoctor {
namespace {

/// CMake keeps a target's objects in a tree of its own.
Words objects_near(const std::set<std::string>& folders) {
  std::set<std::string> paths;
  std::set<std::string> trees;
  for (const std::string& folder : folders) {
    std::ranges::copy(list_folder(folder, "*.o"), std::inserter(paths, paths.end()));
    if (const size_t end = (folder + "/").find(".dir/"); end != std::string::npos)
      trees.insert(folder.substr(0, end) + ".dir");
  }
  for (const std::string& tree : trees)
    std::ranges::copy(list_tree(tree, "*.o"), std::inserter(paths, paths.end()));
  Words plain;
  for (const llvm::StringRef path : paths)
    plain.emplace_back(path.starts_with("./") ? path.drop_front(2) : path);
  return plain;
}

bool can_clash(const Symbol& symbol) {
  return symbol.defined && symbol.binding == Binding::global && !symbol.common;
}

std::unordered_set<std::string_view> names_that_can_clash(const Files& objects) {
  std::unordered_set<std::string_view> names;
  for (const Binary* object : objects) {
    for (const Symbol& symbol : object->symbols) {
      if (can_clash(symbol)) names.insert(symbol.name);
    }
  }
  return names;
}

std::unordered_set<std::string_view> wanted_symbols(const Link& link) {
  std::unordered_set<std::string_view> wanted;
  for (const Unresolved& symbol : link.unresolved) {
    // Without -shared a library lacks a main program, and any that lies around is not the cause.
    const bool is_for_library = symbol.name == "main" && is_shared_library_name(link.output);
    const Runtime* owner = link.runtime_of(symbol);
    if (symbol.private_in == nullptr && !is_for_library &&
        (owner == nullptr || !matches(owner->symbols, symbol.name)) && !is_made_by_device_link(symbol.name))
      wanted.insert(symbol.name);
  }
  return wanted;
}

}  // namespace

void find_left_out_objects(Link& link, Workspace& workspace) {
  FileStore& store = workspace.files;
  const std::unordered_set<std::string_view> wanted = wanted_symbols(link);
  if (wanted.empty()) return;
  std::set<std::string> folders;
  std::set<std::string_view> on_line;
  for (const Input& input : link.inputs) {
    if (!input.argument || input.file->kind != FileKind::object) continue;
    folders.insert(folder_of(input.file->path));
    on_line.insert(input.file->path);
  }
  const auto is_object_library = [](const std::string& folder) { return folder.ends_with(".dir"); };
  std::ranges::copy_if(workspace.search_folders, std::inserter(folders, folders.end()), is_object_library);
  Words paths = objects_near(folders);
  std::erase_if(paths, [&](const std::string& path) {
    return on_line.contains(path) || is_same_file(path, link.output);
  });
  if (paths.empty()) return;
  std::optional<std::unordered_set<std::string_view>> defined;
  const auto clashes = [&](const Symbol& symbol) {
    if (!defined) defined = names_that_can_clash(link.objects);
    return can_clash(symbol) && defined->contains(symbol.name);
  };
  const auto is_wanted = [&](const Symbol& symbol) {
    return symbol.is_definition() && symbol.version.empty() && wanted.contains(symbol.name);
  };
  store.preload(paths);
  std::set<std::string_view> in_several;
  for (const std::string& path : paths) {
    const Binary* object = store.try_open(path);
    // One that would clash is another program's, or an old copy.
    if (object == nullptr || object->kind != FileKind::object || object->machine != link.machine ||
        none_of(object->symbols, is_wanted) || any_of(object->symbols, clashes))
      continue;
    for (const Symbol& symbol : object->symbols) {
      if (!is_wanted(symbol)) continue;
      if (!link.left_out.try_emplace(symbol.name, object).second) in_several.insert(symbol.name);
    }
  }
  // Only the user can choose among them.
  for (const std::string_view name : in_several) link.left_out.erase(name);
}

}  // namespace accdoctor
