#include "link/inputs.h"

#include <fmt/format.h>

#include "binary/elf.h"
#include "link/linker_script.h"
#include "support/error.h"
#include "support/lists.h"
#include "support/system.h"
#include "toolchain/installations.h"

namespace accdoctor {
namespace {

class Locator {
 public:
  Locator(LinkerLine& line, Machine machine, FileStore& store, const Binary* planned)
      : line_(line), machine_(machine), store_(store), planned_(planned) {}

  LocatedInputs locate() && {
    for (const LinkerItem& item : line_.items) add_item(item, 0);
    return std::move(located_);
  }

 private:
  [[nodiscard]] bool fits(const Binary& file) const {
    return file.machine == machine_ || file.machine == Machine::none || file.machine == Machine::cuda;
  }

  void add_item(const LinkerItem& item, int depth) {
    if (item.is_library) {
      search(item, "-l" + item.name, library_file_names(item.name, item.mode.static_only), depth);
    } else if (planned_ != nullptr && item.name == planned_->path) {
      add_file(item, *planned_, depth);
    } else if (depth > 0 && !is_file(item.name)) {
      search(item, item.name, {item.name}, depth);
    } else {
      const Binary& file = store_.open_linker_input(item.name);
      if (!fits(file)) {
        throw InputError(item.name, fmt::format("built for {}, but the other inputs are for {}",
                                                to_string(file.machine), to_string(machine_)));
      }
      add_file(item, file, depth);
    }
  }

  void search(const LinkerItem& item, const std::string& title, const Words& names, int depth) {
    MissingLibrary missing{
        .name = title, .stops_link = true, .searched = linker_search_folders(line_, machine_)};
    for (const std::string& folder : missing.searched) {
      for (const std::string& name : names) {
        const std::string path = in_folder(folder, name);
        if (!is_file(path)) continue;
        if (const Binary* file = open_candidate(path, missing.rejected)) {
          add_file(item, *file, depth);
          return;
        }
      }
    }
    for (const std::string& folder : missing.searched) {
      missing.only_shared |= item.mode.static_only && is_file(in_folder(folder, "lib" + item.name + ".so"));
    }
    located_.missing.push_back({std::move(missing), !item.argument});
  }

  /// The linker passes over a library for another processor, but stops at a damaged one.
  const Binary* open_candidate(const std::string& path, std::string& rejected) {
    try {
      const Binary& file = store_.open_linker_input(path);
      if (fits(file)) return &file;
      rejected = fmt::format("{} is built for {}", path, to_string(file.machine));
    } catch (const ForeignElfError&) {
      rejected = path + " is built for another processor";
    }
    return nullptr;
  }

  void add_file(const LinkerItem& item, const Binary& file, int depth) {
    constexpr int kDeepestScript = 16;
    if (file.kind == FileKind::executable)
      throw InputError(file.path, "a program, which cannot be an input of a link");
    if (file.kind != FileKind::other) {
      located_.files.push_back(
          {.file = &file, .argument = item.argument, .mode = item.mode, .searched = item.is_library});
      return;
    }
    if (depth == kDeepestScript)
      throw InputError(file.path, "linker scripts nest more than 16 deep; does it name itself?");
    const LinkerScript script = read_linker_script(file);
    append(line_.library_folders, script.search_folders);
    append(line_.provided, script.assigned_symbols);
    const int group = --script_groups_;
    for (const ScriptInput& input : script.inputs) {
      LinkerItem inner{input.name, input.name.starts_with("-l"), item.argument, item.mode};
      const std::string beside_script = in_folder(folder_of(file.path), input.name);
      if (inner.is_library) inner.name.erase(0, 2);
      if (!inner.is_library && is_file(beside_script)) inner.name = beside_script;
      inner.mode.as_needed |= input.as_needed;
      if (input.grouped && inner.mode.group == 0) inner.mode.group = group;
      add_item(inner, depth + 1);
    }
  }

  LinkerLine& line_;
  Machine machine_;
  FileStore& store_;
  const Binary* planned_;
  LocatedInputs located_;
  int script_groups_ = 0;  // counts down, to stay clear of the line's own groups
};

}  // namespace

LocatedInputs locate_inputs(LinkerLine& line, Machine machine, FileStore& store, const Binary* planned) {
  return Locator(line, machine, store, planned).locate();
}

Words library_file_names(const std::string& name, bool static_only) {
  if (name.starts_with(':')) return {name.substr(1)};
  if (static_only) return {"lib" + name + ".a"};
  return {"lib" + name + ".so", "lib" + name + ".a"};
}

Words linker_search_folders(const LinkerLine& line, Machine machine) {
  Words folders = line.library_folders;
  append(folders, Words{"/usr/local/lib64", "/usr/local/lib"});
  append(folders, system_library_folders(machine));
  return folders;
}

}  // namespace accdoctor
