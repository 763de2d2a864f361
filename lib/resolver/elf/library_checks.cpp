#include "resolver/elf/library_checks.h"

#include "resolver/elf/symbol_table.h"
#include "resolver/loader/loader.h"
#include "resolver/loader/symbol_lookup.h"
#include "support/system.h"

namespace accdoctor {
namespace {

const Input* named_on_line(const std::string& name, const Link& link) {
  const auto found = find_if(link.inputs, [&](const Input& input) {
    return input.file->kind == FileKind::shared && needed_name(input) == name;
  });
  return found == link.inputs.end() ? nullptr : &*found;
}

const Binary* search(MissingLibrary& wanted, const Link& link, const LinkerLine& line, Workspace& workspace) {
  if (const Input* input = named_on_line(wanted.name, link)) return input->file;
  const Binary& user = *wanted.needed_by;
  const auto below_sysroot = [&](Words folders) {
    for (std::string& folder : folders) {
      if (folder.starts_with('/')) folder = line.rooted(folder.insert(0, "="));
    }
    return folders;
  };
  Words entries = line.link_path;
  append(entries, below_sysroot(link.run_path));
  append(entries, link.plan.library_path);
  append(entries, library_path_from_environment());
  append(entries, below_sysroot(user.dynamic.runpath.empty() ? user.dynamic.rpath : user.dynamic.runpath));
  const LoaderFacts& loader = loader_of({.machine = link.machine}, workspace);
  // Even in the output's own run path, ld takes $ORIGIN for the folder of the library that it is reading.
  wanted.searched = expand_run_path(entries, user, loader);
  Words paths;
  for (const std::string& folder : wanted.searched) paths.push_back(in_folder(folder, wanted.name));
  // It reads ld.so.conf, of which the cache is made.
  if (link.sysroot.empty()) append(paths, loader.cached_paths(wanted.name));
  if (wanted.name.find('/') != std::string::npos) paths.insert(paths.begin(), wanted.name);
  for (const std::string& path : paths) {
    if (const Binary* library = open_library(path, link.machine, workspace.files)) return library;
  }
  for (const std::string& folder : line.default_folders()) {
    if (const Binary* library =
            open_library(in_folder(line.rooted(folder), wanted.name), link.machine, workspace.files))
      return library;
  }
  return nullptr;
}

}  // namespace

IndirectLibraries find_indirect_libraries(const Link& link, const HostLink& host, const LinkerLine& line,
                                          Workspace& workspace) {
  IndirectLibraries result;
  for (const Input* library : host.libraries) {
    result.all.push_back(library->file);
    result.by_name[needed_name(*library)] = library->file;
  }
  // The list grows while it is walked.
  size_t next = 0;
  while (next < result.all.size()) {
    const Binary* user = result.all[next++];
    for (const std::string& name : user->dynamic.needed) {
      if (result.by_name.contains(name)) continue;
      MissingLibrary wanted{.name = name, .needed_by = user};
      if (const Binary* library = search(wanted, link, line, workspace)) {
        result.by_name[name] = library;
        add_unique(result.all, library);
      } else {
        result.missing.push_back(std::move(wanted));
      }
    }
  }
  std::erase_if(result.missing,
                [&](const MissingLibrary& missing) { return result.by_name.contains(missing.name); });
  return result;
}

std::vector<Unresolved> find_uses_of_indirect_libraries(const HostLink& host, const LinkerLine& line,
                                                        const IndirectLibraries& indirect) {
  std::vector<Unresolved> found;
  if (line.copy_needed) return found;
  for (const Binary* library : std::span(indirect.all).subspan(host.libraries.size())) {
    for (const Symbol& symbol : library->symbols) {
      const SymbolState& state = host.state(symbol.name);
      if (!symbol.is_offered() || state.hidden || !state.wanted_before_lto ||
          is_linker_defined(symbol.name, line))
        continue;
      const bool is_common = state.defined_in_object() && state.definition->common &&
                             beats_common(*library, symbol, line.linker);
      const Binary* user = is_common ? state.file : state.first_user;
      if (user != nullptr && (is_common || state.file == nullptr))
        found.push_back({.name = symbol.name, .users = {user}, .stops_link = true});
    }
  }
  return found;
}

std::vector<Unresolved> find_refused_library_symbols(const Link& link, const HostLink& host,
                                                     const LinkerLine& line,
                                                     const IndirectLibraries& indirect) {
  if (!line.checks_libraries()) return {};
  const bool is_requested =
      line.linker.has(Habit::checks_libraries_on_request) && line.allow_library_undefined.has_value();
  Files checked;
  Files known;
  if (line.linker.has(Habit::reads_indirect_libraries)) {
    checked = indirect.all;
    known = indirect.all;
  } else if (line.linker.has(Habit::checks_named_libraries) || is_requested) {
    const auto is_on_line = [&](const std::string& name) { return named_on_line(name, link) != nullptr; };
    for (const Input& input : link.inputs) {
      if (input.file->kind != FileKind::shared) continue;
      known.push_back(input.file);
      if (is_requested && !input.used) continue;
      if (all_of(input.file->dynamic.needed, is_on_line)) add_unique(checked, input.file);
    }
  }
  std::vector<Unresolved> refused = find_unresolved_in_process(checked, known, Lookup::as_linker);
  std::erase_if(refused, [&](const Unresolved& symbol) {
    const SymbolState& state = host.state(symbol.name);
    const bool is_private = state.privacy != Privacy::none && state.privacy != Privacy::not_asked_for;
    return is_linker_defined(symbol.name, line) ||
           (state.defined_in_object() && !(is_private && line.linker.has(Habit::checks_library_exports)));
  });
  for (Unresolved& symbol : refused) symbol.stops_link = true;
  return refused;
}

}  // namespace accdoctor
