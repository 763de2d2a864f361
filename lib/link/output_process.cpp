#include "link/output_process.h"

#include <algorithm>
#include <set>

#include "link/process_outcome.h"
#include "support/lists.h"
#include "support/system.h"

namespace accdoctor {
namespace {

/// The output as the loader would see it.
const Binary& predict_output(const Link& link, const HostLink& host, const LinkerLine& line,
                             FileStore& store) {
  Binary output{.path = link.output,
                .kind = link.output_kind == OutputKind::shared ? FileKind::shared : FileKind::executable,
                .machine = link.machine};
  for (const Input* library : host.libraries) output.dynamic.needed.push_back(needed_name(*library));
  (line.new_dtags ? output.dynamic.runpath : output.dynamic.rpath) = link.run_path;
  for (const auto& [name, state] : host.symbols) {
    if ((state.defined_in_object() && !state.hidden) ||
        (state.wanted_by_library && is_linker_defined(name, line))) {
      output.symbols.push_back({.name = name, .defined = true});
    }
  }
  return store.adopt(std::move(output));
}

/// Where the linker finds a library that another one needs: on its line, or by -rpath-link and -rpath, not by
/// -L.
const Binary* find_as_linker(const std::string& name, const Link& link, const LinkerLine& line,
                             FileStore& store) {
  for (const Input& input : link.inputs) {
    if (input.file->kind != FileKind::shared || needed_name(input) != name) continue;
    // -lfoo found libfoo.so; the loader will want the libfoo.so.1 beside it.
    const Binary* by_soname = open_library(in_folder(folder_of(input.file->path), name), link.machine, store);
    return by_soname == nullptr ? input.file : by_soname;
  }
  Words folders = line.link_path;
  for (std::string folder : link.run_path) {
    if (folder.starts_with("$ORIGIN"))
      folder.replace(0, std::string_view("$ORIGIN").size(), folder_of(link.output));
    folders.push_back(folder);
  }
  append(folders, library_path_from_environment());
  for (const std::string& folder : folders) {
    if (const Binary* library = open_library(in_folder(folder, name), link.machine, store)) return library;
  }
  return nullptr;
}

/// A shared object may leave a symbol to a dependency of its dependencies; a program may not.
void drop_indirectly_defined(Link& link, const Files& libraries) {
  std::set<std::string_view> open;
  for (const Unresolved& symbol : link.unresolved) open.insert(symbol.name);
  for (const Binary* library : libraries) {
    for (const Symbol& symbol : library->symbols) {
      if (symbol.is_definition()) open.erase(symbol.name);
    }
  }
  std::erase_if(link.unresolved,
                [&](const Unresolved& symbol) { return !symbol.hidden && !open.contains(symbol.name); });
}

}  // namespace

void add_output_process(Link& link, const HostLink& host, const LinkerLine& line, const Words& library_path,
                        Workspace& workspace) {
  link.run_path = line.run_path.empty() ? split(environment_variable("LD_RUN_PATH"), ':') : line.run_path;
  const Binary& output = predict_output(link, host, line, workspace.files);
  Process process = load_process(output, library_path, workspace, [&](const std::string& name) {
    return find_as_linker(name, link, line, workspace.files);
  });
  if (link.leaves_symbols_to_loader) drop_indirectly_defined(link, process.libraries);

  Files suppliers = process.libraries;
  suppliers.push_back(&output);
  for (const Unresolved& symbol : find_unresolved_in_process(process.libraries, suppliers)) {
    const auto known = std::ranges::find(link.unresolved, symbol.name, &Unresolved::name);
    if (known == link.unresolved.end()) {
      link.unresolved.push_back(symbol);
    } else {
      append(known->users, symbol.users);
    }
    // The linker only warns of a dependency that it cannot find, and then fails on the symbols.
    for (MissingLibrary& missing : process.missing) {
      missing.stops_link |= link.output_kind == OutputKind::executable &&
                            contains(process.unread, missing.name) &&
                            contains(symbol.users, missing.needed_by);
    }
  }
  absorb_process(link, process);
}

}  // namespace accdoctor
