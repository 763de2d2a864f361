#pragma once

#include <vector>

#include "formats/binary.h"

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

}  // namespace accdoctor
