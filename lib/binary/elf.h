#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "binary/binary.h"
#include "support/error.h"

namespace accdoctor {

/// A sound ELF file for a processor that is not supported.
class ForeignElfError : public InputError {
 public:
  using InputError::InputError;
};

/// Fills in `file` from its `bytes`, which start with the ELF magic.
void read_elf(Binary& file);

/// .symtab, which in a linked file also has the local symbols. Empty when the file is stripped.
std::vector<Symbol> read_static_symbols(const Binary& file);

/// A section's contents, inflated if it is SHF_COMPRESSED.
std::string read_section(const Binary& file, const Section& section);

struct Relocation {
  uint64_t offset = 0;
  uint32_t section = 0;  // the one that is patched; 0 in a linked file
  uint32_t type = 0;
  uint32_t symbol = 0;  // index into Binary::symbols
};

std::vector<Relocation> read_relocations(const Binary& file);
std::string relocation_name(Machine machine, uint32_t type);

}  // namespace accdoctor
