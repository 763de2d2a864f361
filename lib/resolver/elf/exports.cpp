#include <llvm/BinaryFormat/ELF.h>

#include "resolver/elf/faults.h"
#include "resolver/elf/scripts.h"
#include "support/system.h"

namespace accdoctor {
namespace {

/// A script that is not in the current folder is looked for in the -L folders.
VersionScript read_scripts(const Words& names, const LinkerLine& line, FileStore& store) {
  VersionScript script;
  for (const std::string& name : names) {
    const auto folder =
        find_if(line.library_folders, [&](const std::string& one) { return is_file(in_folder(one, name)); });
    script.read(store.open_linker_input(
                    is_file(name) || folder == line.library_folders.end() ? name : in_folder(*folder, name)),
                line.linker);
  }
  return script;
}

bool is_excluded(const Binary& object, const LinkerLine& line) {
  const Habit habit =
      object.lto == Lto::bitcode ? Habit::excludes_bitcode_members : Habit::excludes_gimple_members;
  if (object.member.empty() || (line.compiles(object) && !line.linker.has(habit))) return false;
  return any_of(line.excluded_libraries, [&](const std::string& names) {
    const Words listed = split(names, ':');
    return contains(listed, "ALL") || contains(listed, file_name(object.path));
  });
}

std::vector<VersionFault> find_undeclared_versions(const HostLink& host, const VersionScript& script) {
  std::vector<VersionFault> faults;
  for (const Binary* object : host.objects) {
    for (const Symbol& symbol : object->symbols) {
      if (symbol.is_definition() && !symbol.version.empty() && !contains(script.versions(), symbol.version)) {
        faults.push_back({object, std::string(symbol.name), std::string(symbol.version)});
      }
    }
  }
  return faults;
}

std::vector<VersionFault> find_undefined_entries(const std::vector<Input>& inputs,
                                                 const VersionScript& script, const LinkerLine& line) {
  std::unordered_set<std::string_view> defined;
  for (const Input& input : inputs) {
    for (const Binary* part : input.file->parts()) {
      for (const Symbol& symbol : part->symbols) {
        if (symbol.is_definition() && !part->is_linked()) defined.insert(symbol.name);
      }
    }
  }
  std::vector<VersionFault> faults;
  for (const VersionScript::Entry& entry : script.entries()) {
    if (entry.exact && !entry.local && !entry.demangled && !defined.contains(entry.pattern) &&
        !is_linker_defined(entry.pattern, line)) {
      faults.push_back({entry.file, entry.pattern});
    }
  }
  return faults;
}

}  // namespace

std::vector<VersionFault> settle_exports(HostLink& host, const std::vector<Input>& inputs,
                                         const LinkerLine& line, FileStore& store) {
  const VersionScript versions = read_scripts(line.version_scripts, line, store);
  const VersionScript listed = read_scripts(line.dynamic_lists, line, store);
  const bool shared = line.output_kind == OutputKind::shared;
  const std::string exported = join(line.exported, " ");
  for (auto& entry : host.symbols) {
    const std::string_view name = entry.first.val();
    SymbolState& state = entry.second;
    if (!state.defined_in_object()) continue;
    const VersionScript::Entry* rule = state.definition->version.empty() ? versions.find(name) : nullptr;
    const bool is_listed = listed.find(name) != nullptr || matches(exported, name);
    const bool is_in_script = rule != nullptr && line.linker.has(Habit::exports_by_version_script);
    if (!shared && !line.export_all && !is_listed && !is_in_script && !state.named_by_library)
      state.privacy = Privacy::not_asked_for;
    if (is_excluded(*state.file, line)) state.privacy = Privacy::excluded_library;
    if (rule != nullptr && rule->local) state.privacy = Privacy::version_script;
    if (state.hidden) state.privacy = Privacy::visibility;

    const bool symbolic = line.symbolic || !line.dynamic_lists.empty() ||
                          (line.symbolic_functions && !state.definition->is_data());
    state.binds_locally = state.privacy != Privacy::none || line.exports_unknown ||
                          (state.definition->other & 3) == llvm::ELF::STV_PROTECTED ||
                          (symbolic && (!is_listed || line.linker.kind == LinkerKind::mold));
  }
  std::vector<VersionFault> faults;
  if (shared && !line.exports_unknown) faults = find_undeclared_versions(host, versions);
  if (line.refuses_undefined_version && line.linker.kind != LinkerKind::mold && !versions.entries().empty())
    append(faults, find_undefined_entries(inputs, versions, line));
  return faults;
}

}  // namespace accdoctor
