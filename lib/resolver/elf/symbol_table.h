#pragma once

#include "resolver/elf/host_link.h"

namespace accdoctor {

/// Enters the files that a linker has chosen. In this the linkers agree; selection.h has how they choose.
class SymbolTable {
 public:
  SymbolTable(std::span<const Input> inputs, const LinkerLine& line, FileStore& store,
              LinkInProgress::PluginObjects offload);

  [[nodiscard]] const LinkerLine& line() const { return line_; }
  [[nodiscard]] const HostLink& link() const { return link_; }

  /// Adds an object, or a member of an archive, that is part of `input`.
  void add_object(Input& input, const Binary& object);
  /// Adds all of an input that is neither a shared library nor searched.
  void add_whole(Input& input);
  /// Enters a shared library's symbols, unless one of its name came before. Returns whether it did.
  bool add_library(Input& input);

  /// Whether the linker could still take this part of a searched input.
  [[nodiscard]] bool is_available(const Binary& member) const;
  /// Whether this definition would pull its member out of an archive now.
  [[nodiscard]] bool wants(const Symbol& definition) const;
  /// The name that a shared library's reference asks for.
  [[nodiscard]] HashedName target_in_library(const Symbol& reference) const;

  /// Drops the --as-needed libraries that serve no object.
  void drop_unneeded_libraries();
  HostLink finish() &&;

 private:
  /// Returns for each section whether an earlier object has its group.
  std::vector<bool> add_groups(const Binary& object);
  void add_symbols(const Binary& object);
  void define(SymbolState& state, const Binary& object, const Symbol& symbol);
  void define_version(const Binary& file, const Symbol& symbol);

  const LinkerLine& line_;
  LinkInProgress::PluginObjects offload_;  // those that are still to come
  bool image_in_time_ = false;
  HostLink link_;
  std::unordered_set<const Binary*> added_;
  std::unordered_map<std::string_view, size_t> duplicate_index_;
  std::set<std::string> library_names_;
};

/// The linker keeps the first such definition, and refuses a second.
inline bool is_strong(const Symbol& symbol) { return symbol.binding == Binding::global && !symbol.common; }
/// Whether a shared library's definition takes the place of a COMMON symbol.
bool beats_common(const Binary& file, const Symbol& definition, const Linker& linker);

// Each enters into `table` the objects, archive members and shared libraries that its linker would take.

/// GNU ld and gold: an archive serves only what is missing when it is reached.
void select_in_order(std::span<Input> inputs, SymbolTable& table);
/// lld: an archive's symbols stay on offer to all later files.
void select_lazily(std::span<Input> inputs, SymbolTable& table);
/// mold: each name goes to its best definition on the whole line, and the files that are reached from the
/// objects stay.
void select_by_rank(std::span<Input> inputs, SymbolTable& table);

}  // namespace accdoctor
