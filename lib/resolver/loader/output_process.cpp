#include "formats/libtool.h"
#include "resolver/elf/library_checks.h"
#include "resolver/loader/loader.h"
#include "resolver/loader/symbol_lookup.h"
#include "support/system.h"
#include "toolchains/installations.h"

namespace accdoctor {
namespace {

/// GNU ld also exports what a library's own dependencies ask for. It reads them only after LTO has dropped
/// what no other code uses.
void export_to_indirect_libraries(HostLink& host, const LinkerLine& line, const IndirectLibraries& indirect) {
  for (const Binary* library : indirect.all) {
    for (const Symbol& symbol : library->symbols) {
      auto* state =
          symbol.is_reference() ? host.symbols.find(host.key_of_target(symbol)) : host.symbols.end();
      if (state == host.symbols.end() || state->second.privacy != Privacy::not_asked_for) continue;
      if (state->second.wanted_before_lto || !line.compiles(*state->second.file))
        state->second.privacy = Privacy::none;
    }
  }
}

/// The output as the loader would see it.
const Binary& predict_output(const Link& link, const HostLink& host, const LinkerLine& line,
                             Workspace& workspace) {
  Binary output{.path = link.output,
                .kind = link.output_kind == OutputKind::shared ? FileKind::shared : FileKind::executable,
                .machine = link.machine};
  output.is_unwritten = true;
  std::map<const Binary*, std::string> needed;
  for (const Input* library : host.libraries) {
    output.dynamic.needed.push_back(needed_name(*library));
    needed[library->file] = needed_name(*library);
  }
  if (output.kind == FileKind::executable) output.dynamic.interpreter = line.interpreter;
  output.dynamic.skips_system_folders = line.skips_system_folders;
  const bool must_ask = !line.new_dtags && !link.run_path.empty();
  const bool new_dtags = must_ask ? writes_runpath(line.linker, usual_loader(), workspace.queries)
                                  : line.new_dtags.value_or(true);
  (new_dtags ? output.dynamic.runpath : output.dynamic.rpath) = link.run_path;
  std::set<std::pair<std::string, std::string>> versions;
  for (const auto& [key, state] : host.symbols) {
    const std::string_view name = key.val();
    if (state.defined_in_object() ? state.privacy == Privacy::none || line.exports_unknown
                                  : state.named_by_library && is_linker_defined(name, line)) {
      output.symbols.push_back({.name = name, .defined = true});
    } else if (state.wanted_by_object && needed.contains(state.file)) {
      output.symbols.push_back(
          {.name = name, .version = state.definition->version, .type = state.definition->type});
      if (!state.definition->version.empty())
        versions.emplace(needed.at(state.file), state.definition->version);
    }
  }
  std::ranges::sort(output.symbols, {}, &Symbol::name);
  for (const auto& [library, version] : versions)
    output.dynamic.versions_needed.push_back({library, version});
  return workspace.files.adopt(std::move(output));
}

/// -lfoo found libfoo.so; the loader will want the libfoo.so.1 beside it.
const Binary* by_soname(const Binary* library, const std::string& name, FileStore& store) {
  if (library == nullptr) return nullptr;
  // Some toolkits have the linker take a stub, from a folder below the real library's.
  std::string folder = folder_of(library->path);
  if (file_name(folder) == "stubs" && is_file(in_folder(folder_of(folder), name))) folder = folder_of(folder);
  const Binary* named = open_library(in_folder(folder, name), library->machine, store);
  return named == nullptr ? library : named;
}

/// A shared object may leave a symbol to a dependency of its dependencies. A program may not, unless GNU ld
/// is told to copy them.
void drop_indirectly_defined(Link& link, const Files& libraries, bool copies_needed) {
  Binary wanted;
  for (const Unresolved& symbol : link.unresolved)
    wanted.symbols.push_back({.name = symbol.name, .version = symbol.version});
  std::set<std::string_view> open;
  for (const Unresolved& symbol : find_unresolved_in_process({&wanted}, libraries)) open.insert(symbol.name);
  std::erase_if(link.unresolved, [&](const Unresolved& symbol) {
    return (!symbol.stops_link || (copies_needed && !symbol.hidden)) && !open.contains(symbol.name);
  });
}

/// The loader may take another file of a library's name than the linker did, and that one may not do.
void reject_other_copies(Process& process, const Link& link, const HostLink& host, Files& suppliers,
                         FileStore& store) {
  for (const Unresolved& symbol : find_unresolved_in_process({link.linked}, suppliers)) {
    const std::string name =
        needed_name(**std::ranges::find(host.libraries, host.state(symbol.name).file, &Input::file));
    const Binary* loaded = process.by_name[name];
    if (loaded == nullptr) continue;
    auto known = std::ranges::find(process.missing, name, &MissingLibrary::name);
    if (known == process.missing.end()) {
      known = process.missing.insert(
          known, {.name = name,
                  .needed_by = link.linked,
                  .rejected = fmt::format("{} is not the file that the link reads", loaded->path)});
    }
    known->lacked_symbols.emplace_back(symbol.name);
  }

  for (const Input* library : host.libraries) {
    for (MissingLibrary& missing : process.missing) {
      if (missing.name != needed_name(*library) || missing.needed_by != link.linked) continue;
      missing.found_at = by_soname(library->file, missing.name, store)->path;
      // The rest is judged with the file that was meant.
      add_unique(suppliers, library->file);
      std::erase(process.unread, missing.name);
    }
  }
}

/// The linker only warns of a dependency that it cannot find, and then fails on the symbols. Takes those out
/// of `refused`.
void blame_missing_dependencies(std::vector<Unresolved>& refused, const IndirectLibraries& indirect,
                                Process& process) {
  std::set<const Binary*> blamed;
  for (MissingLibrary missing : indirect.missing) {
    const auto is_its = [&](const Unresolved& symbol) { return contains(symbol.users, missing.needed_by); };
    if (none_of(refused, is_its)) continue;
    blamed.insert(missing.needed_by);
    auto known = std::ranges::find(process.missing, missing.name, &MissingLibrary::name);
    if (known == process.missing.end()) {
      if (const Binary* loaded = process.by_name[missing.name]) missing.found_at = loaded->path;
      known = process.missing.insert(known, std::move(missing));
    }
    known->stops_link = true;
    for (const Unresolved& symbol : refused) {
      if (is_its(symbol)) add_unique(known->lacked_symbols, std::string(symbol.name));
    }
  }
  std::erase_if(refused, [&](const Unresolved& symbol) { return blamed.contains(symbol.users.front()); });
}

void merge_unresolved(Link& link, const HostLink& host, const std::vector<Unresolved>& more) {
  std::unordered_map<std::string_view, size_t> places;
  for (size_t place = 0; place < link.unresolved.size(); ++place)
    places.try_emplace(link.unresolved[place].name, place);
  for (const Unresolved& symbol : more) {
    const auto [place, is_new] = places.try_emplace(symbol.name, link.unresolved.size());
    Unresolved* known = is_new ? &link.unresolved.emplace_back(symbol) : &link.unresolved[place->second];
    known->stops_link |= symbol.stops_link;
    known->in_doubt = false;
    known->made_weak = false;
    // The loader and the linker may have reached one library by two paths.
    for (const Binary* user : symbol.users) {
      const auto is_same = [&](const Binary* other) {
        return other->is_linked() && is_same_file(other->path, user->path);
      };
      if (none_of(known->users, is_same)) known->users.push_back(user);
    }
    if (const SymbolState& state = host.state(symbol.name); state.defined_in_object()) {
      known->private_in = state.file;
      known->privacy = state.privacy;
    }
  }
}

}  // namespace

void add_output_process(Link& link, HostLink& host, const LinkerLine& line, const Words& library_path,
                        Workspace& workspace) {
  Words shared;
  for (const Input* library : host.libraries) shared.push_back(library->file->path);
  Words folders = libtool_library_path(link.output, shared);
  append(folders, library_path);
  link.run_path = line.run_path.empty() && line.linker.has(Habit::reads_run_path_variable)
                      ? split(environment_variable("LD_RUN_PATH"), ':')
                      : line.run_path;
  IndirectLibraries indirect = find_indirect_libraries(link, host, line, workspace);
  const bool reads_indirect =
      line.linker.has(Habit::reads_indirect_libraries) && (line.checks_libraries() || line.copy_needed);
  if (reads_indirect) export_to_indirect_libraries(host, line, indirect);
  link.linked = &predict_output(link, host, line, workspace);

  Process process = load_process(*link.linked, folders, workspace, [&](const std::string& name) {
    return by_soname(indirect.by_name[name], name, workspace.files);
  });
  drop_indirectly_defined(link, process.libraries, line.copy_needed && reads_indirect);
  Files suppliers = process.libraries;
  suppliers.push_back(link.linked);
  reject_other_copies(process, link, host, suppliers, workspace.files);

  std::vector<Unresolved> refused = find_refused_library_symbols(link, host, line, indirect);
  if (reads_indirect) {
    blame_missing_dependencies(refused, indirect, process);
    for (const Unresolved& symbol : find_uses_of_indirect_libraries(host, line, indirect)) {
      if (!contains(link.unresolved, symbol.name, &Unresolved::name)) link.unresolved.push_back(symbol);
    }
  }
  merge_unresolved(link, host, refused);
  merge_unresolved(link, host, find_unresolved_in_process(process.libraries, suppliers));
  absorb_process(link, process, folders);
  if (const std::string& loader = link.linked->dynamic.interpreter;
      !loader.empty() && !host.libraries.empty() && link.machine == this_machine() && !is_file(loader))
    link.missing_interpreter = loader;
}

}  // namespace accdoctor
