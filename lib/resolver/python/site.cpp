#include "resolver/python/site.h"

#include <filesystem>

#include <llvm/ADT/StringExtras.h>

#include "support/reading.h"
#include "support/source_names.h"
#include "support/system.h"

namespace accdoctor {
namespace {

bool is_package(const std::string& folder) { return is_file(in_folder(folder, "__init__.py")); }

/// How many of the path's last parts make the module's name.
size_t name_length(const Words& parts) {
  // A package's libraries may lie in a plain folder below it.
  constexpr size_t kDeepestPlainFolder = 3;
  for (size_t length = 1; length < parts.size(); ++length) {
    if (is_site_folder(parts[parts.size() - length - 1])) return length;
  }
  size_t found = parts.size() > 1 && parts.back().starts_with("__init__.") ? 2 : 1;
  for (size_t length = 2; length <= parts.size() && length <= found + (found == 1 ? kDeepestPlainFolder : 1);
       ++length) {
    if (is_package("/" + join({parts.begin(), parts.end() - static_cast<ptrdiff_t>(length - 1)}, "/")))
      found = length;
  }
  return found;
}

}  // namespace

bool is_site_folder(const std::string& folder) {
  return matches("site-packages dist-packages lib-dynload", file_name(folder));
}

bool is_module_name(std::string_view text) {
  return !text.empty() && !matches("*.so *.so.[0-9]* *.whl .* *. *..*", text) &&
         all_of(text, [](char c) { return c == '.' || python::is_in_name(c); });
}

bool is_meant_to_load(const std::string& path) {
  const std::string name = file_name(path);
  std::error_code ignored;
  return has_binary_magic(path) || matches("*.cpython-*-linux-*.so *.abi3.so", name) ||
         (!name.starts_with("lib") && std::filesystem::is_empty(located(path), ignored));
}

ModulePlace place_of_module(const std::string& path) {
  const Words parts = split(absolute_path(path), '/');
  const auto start = parts.end() - static_cast<ptrdiff_t>(name_length(parts));
  Words names(start, parts.end());
  ModulePlace place{.root = "/" + join({parts.begin(), start}, "/")};
  place.is_installed = is_site_folder(place.root);
  if (const std::string tail = "/" + join(names, "/"); path.ends_with(tail) && path != tail) {
    place.root = path.substr(0, path.size() - tail.size());
  } else if (!path.starts_with('/')) {
    place.root = path_within(place.root, ".");
  }
  names.back().resize(std::min(names.back().find('.'), names.back().size()));
  if (names.size() > 1 && names.back() == "__init__") names.pop_back();
  place.name = join(names, ".");
  return place;
}

const Words& Site::entries(const std::string& folder) {
  const auto [known, is_new] = entries_.try_emplace(folder);
  if (is_new) std::ranges::transform(list_folder(folder, "*"), std::back_inserter(known->second), file_name);
  return known->second;
}

/// The name itself, and those that go on from it with a dot.
Words Site::entries_named(const std::string& folder, const std::string& name) {
  const Words& all = entries(folder);
  Words found;
  for (auto entry = std::ranges::lower_bound(all, name); entry != all.end() && entry->starts_with(name);
       ++entry) {
    if (entry->size() == name.size() || (*entry)[name.size()] == '.') found.push_back(*entry);
  }
  return found;
}

std::string Site::module_file(const std::string& folder, const std::string& name) {
  const Words named = entries_named(folder, name);
  Words suffixes = suffixes_;
  append(suffixes, Words{".py", ".pyc"});
  for (const std::string& suffix : suffixes) {
    for (const std::string& entry : named) {
      if (matches(suffix, entry.substr(name.size()))) return folder == "." ? entry : in_folder(folder, entry);
    }
  }
  return "";
}

Words Site::folders_above(const std::string& name) {
  const size_t dot = name.rfind('.');
  if (dot == std::string::npos) return folders_;
  const Module* package = find(name.substr(0, dot));
  return package == nullptr ? Words{} : package->folders;
}

const Module* Site::find(const std::string& name) {
  constexpr ptrdiff_t kDeepest = 64;
  if (const auto known = modules_.find(name); known != modules_.end())
    return known->second ? &*known->second : nullptr;
  const std::string last = name.substr(name.rfind('.') + 1);
  if (last.empty() || std::ranges::count(name, '.') > kDeepest) return nullptr;
  Module module{name};
  for (const std::string& folder : folders_above(name)) {
    const std::string below = folder == "." ? last : in_folder(folder, last);
    const bool has_folder = std::ranges::binary_search(entries(folder), last) && is_folder(below);
    if (const std::string start = has_folder ? module_file(below, "__init__") : ""; !start.empty()) {
      module = {name, start, {below}};
    } else if (const std::string file = module_file(folder, last); !file.empty()) {
      module = {name, file};
    } else if (has_folder) {
      module.folders.push_back(below);
    }
    if (!module.file.empty()) break;
  }
  std::optional<Module>& known = modules_[name];
  if (module.file.empty() && module.folders.empty()) return nullptr;
  return &known.emplace(std::move(module));
}

Words Site::files_named(const std::string& name) {
  Words files;
  for (const std::string& folder : folders_above(name)) {
    for (const std::string& entry : entries_named(folder, name.substr(name.rfind('.') + 1))) {
      if (entry.ends_with(".so")) files.push_back(folder == "." ? entry : in_folder(folder, entry));
    }
  }
  return files;
}

const python::Source& Site::source(const std::string& path) {
  const auto [known, is_new] = sources_.try_emplace(path);
  if (is_new && path.ends_with(".py")) known->second = python::read_python_source(read_source(path));
  return known->second;
}

const Words& Site::sources_of(const std::string& package) {
  const auto [known, is_new] = package_sources_.try_emplace(package);
  const Module* module = is_new ? find(package) : nullptr;
  if (module == nullptr) return known->second;
  if (module->folders.empty()) known->second = {module->file};
  for (const std::string& folder : module->folders) {
    append_if(known->second, list_tree(folder, "*.py"), [&](const std::string& path) {
      return !matches("*/tests/* */test/*", path.substr(folder.size()));
    });
  }
  std::ranges::sort(known->second);
  return known->second;
}

const Words& Site::libraries() {
  if (libraries_) return *libraries_;
  Words& found = libraries_.emplace();
  for (const std::string& folder : folders_) {
    // Any other folder on the path may be somebody's home.
    const bool holds_packages =
        is_site_folder(real_path(folder)) || !python::distributions_in(folder).empty();
    if (!holds_packages && is_file(in_folder(folder, "os.py"))) continue;
    for (const std::string& entry : entries(folder)) {
      const std::string path = folder == "." ? entry : in_folder(folder, entry);
      if (holds_packages || entry.ends_with(".libs") || is_package(path)) {
        Words below = list_tree(path, kSharedObjects);
        std::ranges::sort(below);
        append(found, below);
      }
    }
  }
  return found;
}

Words Site::libraries_named(const std::string& name) {
  const std::string end = "/" + name;
  return those_of(libraries(), [&](const std::string& path) { return path.ends_with(end); });
}

const std::vector<python::Distribution>& Site::distributions() {
  if (distributions_) return *distributions_;
  std::vector<python::Distribution>& found = distributions_.emplace();
  for (const std::string& folder : folders_) append(found, python::distributions_in(folder));
  return found;
}

const python::Distribution* Site::distribution_named(std::string_view name) {
  const auto found = std::ranges::find(distributions(), name, &python::Distribution::name);
  return found == distributions().end() ? nullptr : &*found;
}

const std::string& Site::record_of(const python::Distribution& distribution) {
  const auto [known, is_new] = records_.try_emplace(distribution.folder);
  if (is_new) known->second = "\n" + distribution.record();
  return known->second;
}

const python::Distribution* Site::owner_of(const std::string& path) {
  const std::string whole = absolute_path(path);
  std::map<std::string, std::string> lines;
  for (const python::Distribution& distribution : distributions()) {
    const auto [line, is_new] = lines.try_emplace(folder_of(distribution.folder));
    if (const std::string root = is_new ? real_path(line->first) + "/" : "";
        is_new && whole.starts_with(root))
      line->second = "\n" + whole.substr(root.size()) + ",";
    if (!line->second.empty() && llvm::StringRef(record_of(distribution)).contains(line->second))
      return &distribution;
  }
  return nullptr;
}

Words Site::modules_of(const python::Distribution& distribution) {
  Words names;
  for (const llvm::StringRef line : llvm::split(record_of(distribution), '\n')) {
    const llvm::StringRef name = line.take_front(line.find_first_of("/.,"));
    if (!name.empty() && !name.contains('-') && name != "__pycache__") add_unique(names, name.str());
  }
  return names;
}

}  // namespace accdoctor
