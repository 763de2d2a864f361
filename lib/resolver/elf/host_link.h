#pragma once

#include <unordered_map>

#include <llvm/ADT/MapVector.h>

#include "toolchains/toolchain.h"

namespace accdoctor {

/// What the linker knows of one name.
struct SymbolState {
  const Binary* file = nullptr;  // where it is defined
  const Symbol* definition = nullptr;
  /// The first object that refers to it, and whether it does so weakly.
  const Binary* first_user = nullptr;
  bool first_use_is_weak = false;
  bool wanted_by_object = false;
  bool wanted_before_lto = false;  // by an object that has its machine code already
  bool wanted_by_library = false;
  bool named_by_library = false;  // as a reference, even a weak one, or as a definition
  bool hidden = false;            // by any object that names it
  /// Of a definition in an object; see settle_exports.
  Privacy privacy = Privacy::none;
  bool binds_locally = false;

  [[nodiscard]] bool defined_in_object() const { return file != nullptr && file->kind != FileKind::shared; }
  /// A hidden reference is not served by a shared library.
  [[nodiscard]] bool is_defined() const { return hidden ? defined_in_object() : file != nullptr; }
};

/// The outcome of the linker's pass over its inputs.
struct HostLink {
  Files objects;
  std::vector<Input*> libraries;  // those that become DT_NEEDED entries
  /// A state moves when another is added.
  llvm::MapVector<HashedName, SymbolState> symbols;
  /// The names that some input asks for in one version, by name and version.
  std::map<std::pair<std::string_view, std::string_view>, SymbolState> versioned;
  std::vector<Duplicate> duplicates;
  /// The object whose copy of each COMDAT group is kept.
  llvm::DenseMap<HashedName, const Binary*> comdats;
  /// --wrap: the name that a reference really asks for.
  std::unordered_map<std::string_view, std::string_view> renamed;
  bool renames_definitions = false;

  /// The name that a use of this symbol in an object asks for.
  [[nodiscard]] std::string_view target_of(const Symbol& symbol) const;
  [[nodiscard]] HashedName key_of_target(const Symbol& symbol) const;
  [[nodiscard]] const SymbolState& state(HashedName name) const;
  [[nodiscard]] const SymbolState& state(std::string_view name) const { return state(hashed(name)); }
  /// What a use of this symbol in an object leads to.
  [[nodiscard]] const SymbolState& state_of(const Symbol& symbol) const;
  [[nodiscard]] bool is_discarded(const Binary& object, uint32_t section) const;
};

class FileStore;

/// Resolves symbols as the line's linker does, and marks the inputs that are used.
HostLink resolve_host_symbols(std::vector<Input>& inputs, const LinkerLine& line, FileStore& store,
                              LinkInProgress::PluginObjects offload = {});

/// Whether the linker itself, or a script, defines this name.
bool is_linker_defined(std::string_view name, const LinkerLine& line);

/// What DT_NEEDED calls a shared library on the line.
std::string needed_name(const Input& library);

}  // namespace accdoctor
