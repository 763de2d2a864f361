#include "resolver/python/loaded_first.h"

#include "resolver/loader/symbol_lookup.h"
#include "resolver/python/import_order.h"
#include "support/source_names.h"
#include "support/system.h"

namespace accdoctor {
namespace {

class EarlierLoads {
 public:
  EarlierLoads(const Binary& file, BareInterpreter& python, const ModulePlace& place, Site& site,
               Workspace& workspace)
      : file_(file), python_(python), host_(python.host), place_(place), site_(site), workspace_(workspace) {}

  OpenedPlugin open(OpenedPlugin best) && {
    for (OpenedPlugin last = best; !best.loads() && (add_libraries(last) || add_symbols(last));) {
      Host host = host_;
      // What was found later is needed by what was found before.
      for (const auto& [library, is_global] : std::views::reverse(first_))
        host.open(*library, is_global, workspace_);
      last = OpenedPlugin(file_, std::move(host), workspace_);
      if (last.faults <= best.faults) best = last;
    }
    return best;
  }

 private:
  /// Reading the sources takes the most time, so it waits until a library could come of it.
  const Modules& modules() {
    if (!modules_) modules_ = modules_imported_before(file_.path, place_, site_);
    return *modules_;
  }

  /// A library that is loaded already wins over any that the search would find.
  bool add_libraries(const OpenedPlugin& opened) {
    const std::map<std::string, const Binary*>& by_name = opened.host.process.by_name;
    Files users = opened.files;
    append(users, hidden_);
    for (size_t next = 0; next < users.size(); ++next) {
      for (const std::string& name : users[next]->dynamic.needed) {
        if (!gpu_driver_symbols(name).empty() || host_.process.by_name.contains(name) ||
            !tried_.insert(name).second)
          continue;
        const Binary* found = by_name.contains(name) ? by_name.at(name) : nullptr;
        const Words copies = site_.libraries_named(name);
        const auto is_found = [&](const std::string& copy) { return is_same_file(copy, found->path); };
        if (found != nullptr && (copies.empty() || any_of(copies, is_found))) continue;
        const auto brings_it = [&](const std::string& path) {
          return library_brought_by(path, name, python_, workspace_) != nullptr;
        };
        if (copies.empty() && none_of(site_.libraries(), brings_it)) continue;
        if (add_opened_by_hand(copies) || add_module_with(name, found)) return true;
        // A repair that brings the package's copy back is tried with what that needs.
        if (const Binary* copy = found == nullptr ? nullptr : open_file(copies.front())) {
          hidden_.push_back(copy);
          users.push_back(copy);
        }
      }
    }
    return false;
  }

  bool add_opened_by_hand(const Words& copies) {
    for (const std::string& copy : copies) {
      for (const Module* module : modules()) {
        if (opens(*module, copy) && add(copy, site_.source(module->file).opens_globally)) return true;
      }
    }
    return false;
  }

  bool add_module_with(const std::string& name, const Binary* found) {
    for (const Module* module : modules()) {
      const Binary* library =
          module->is_compiled() ? library_brought_by(module->file, name, python_, workspace_) : nullptr;
      // The first module to ask decides which copy the process gets.
      if (library != nullptr)
        return (found == nullptr || !is_same_file(found->path, library->path)) && add(module->file, false);
    }
    return false;
  }

  /// Only RTLD_GLOBAL offers a symbol to a file that does not name its library.
  bool add_symbols(const OpenedPlugin& opened) {
    if (opened.faults.first != 0) return false;
    Binary wanted;
    for (const Unresolved& symbol : opened.unresolved)
      wanted.symbols.push_back({symbol.name, symbol.version});
    for (const Module* module : modules()) {
      if (!site_.source(module->file).opens_globally) continue;
      for (const std::string& path : opened_globally_by(*module)) {
        const Binary* library = open_file(path);
        if (library == nullptr || contains(first_, std::pair(library, true))) continue;
        const Files offered = Host(host_).open(*library, true, workspace_);
        if (find_unresolved_in_process({&wanted}, offered).size() < wanted.symbols.size())
          return add(path, true);
      }
    }
    return false;
  }

  Words opened_globally_by(const Module& module) {
    const python::Source& source = site_.source(module.file);
    Words paths = those_of(site_.libraries(), [&](const std::string& path) { return opens(module, path); });
    for (const std::string& name : source.opens_libraries ? source.strings : Words{}) {
      if (!matches(kSharedObjects, name)) continue;
      const std::vector<SearchPlace> places =
          places_for(name, *host_.process.root, host_.process, workspace_);
      const auto place = find_if(places, [](const SearchPlace& one) { return is_file(one.path); });
      if (place != places.end()) paths.push_back(place->path);
    }
    if (!source.sets_import_flags) return paths;
    // Only a package's own modules count: frameworks set the flags under an option that is rarely on.
    const std::string package = module.name.substr(0, module.name.find('.'));
    if (package != place_.top()) return paths;
    for (const Module* other : modules()) {
      if (other->is_compiled()) paths.push_back(other->file);
    }
    return paths;
  }

  /// Whether it calls ctypes or the like, and names the library or lists the files of the library's package.
  bool opens(const Module& module, const std::string& library) {
    const python::Source& source = site_.source(module.file);
    if (!source.opens_libraries) return false;
    if (source.names_library(library)) return true;
    const std::string package = module.name.substr(0, module.name.find('.'));
    return source.lists_folders && place_of_module(library).top() == package;
  }

  const Binary* open_file(const std::string& path) {
    return is_same_file(path, file_.path) ? nullptr : open_library(path, file_.machine, workspace_.files);
  }

  bool add(const std::string& path, bool is_global) {
    const Binary* library = open_file(path);
    if (library == nullptr || contains(first_, std::pair(library, is_global))) return false;
    first_.emplace_back(library, is_global);
    return true;
  }

  const Binary& file_;
  BareInterpreter& python_;
  const Host& host_;
  const ModulePlace& place_;
  Site& site_;
  Workspace& workspace_;
  std::optional<Modules> modules_;
  /// The packages' copies that another of the same name hides.
  Files hidden_;
  std::set<std::string> tried_;
  std::vector<std::pair<const Binary*, bool>> first_;
};

}  // namespace

const Binary* library_brought_by(const std::string& path, const std::string& name, BareInterpreter& python,
                                 Workspace& workspace) {
  const auto [known, is_new] = python.libraries_with.try_emplace(path);
  if (const Binary* file =
          is_new ? open_library(path, python.host.process.root->machine, workspace.files) : nullptr) {
    Process process = python.host.process;
    open_plugin(process, *file, workspace);
    known->second = std::move(process.by_name);
  }
  const auto library = known->second.find(name);
  return library == known->second.end() ? nullptr : library->second;
}

OpenedPlugin open_after_earlier_imports(const OpenedPlugin& alone, BareInterpreter& python,
                                        const ModulePlace& place, Site& site, Workspace& workspace) {
  return EarlierLoads(*alone.files.front(), python, place, site, workspace).open(alone);
}

}  // namespace accdoctor
