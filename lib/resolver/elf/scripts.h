#pragma once

#include <unordered_map>

#include "formats/binary.h"
#include "toolchains/linker.h"

namespace accdoctor {

struct ScriptInput {
  std::string name;  // a path or -lNAME
  bool as_needed = false;
  bool grouped = false;
};

/// What a linker script adds to a link. Its layout does not matter here.
struct LinkerScript {
  std::vector<ScriptInput> inputs;
  Words search_folders;
  Words assigned_symbols;
  bool has_versions = false;
};

/// Throws InputError for text that is no linker script.
LinkerScript read_linker_script(const Binary& file);

/// One or more version scripts, or dynamic lists, which have the same form.
class VersionScript {
 public:
  struct Entry {
    std::string pattern;
    bool local = false;
    bool demangled = false;  // in extern "C++"
    bool exact = false;
    const Binary* file = nullptr;
  };

  void read(const Binary& file, const Linker& linker);

  /// The entry that decides about a symbol, or null: an exact name before a pattern, `*` last, global before
  /// local.
  [[nodiscard]] const Entry* find(std::string_view symbol) const;
  [[nodiscard]] const std::vector<Entry>& entries() const { return entries_; }
  [[nodiscard]] const Words& versions() const { return versions_; }

 private:
  void add(Entry entry);

  std::vector<Entry> entries_;
  std::unordered_map<std::string, size_t> by_name_;
  std::vector<size_t> patterns_;
  Words versions_;
  bool demangles_ = false;
};

}  // namespace accdoctor
