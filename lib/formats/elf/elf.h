#pragma once

#include "formats/binary.h"
#include "support/error.h"

namespace accdoctor {

/// A sound file for a processor or a system that is not supported.
class ForeignFileError : public InputError {
 public:
  using InputError::InputError;
};

/// Fills in `file` from its `bytes`, which start with the ELF magic.
void read_elf(Binary& file);

/// .symtab, which in a linked file also has the local symbols. Empty when the file is stripped.
std::vector<Symbol> read_static_symbols(const Binary& file);

/// One for each section; 0 in an object.
std::vector<uint64_t> read_section_addresses(const Binary& file);

/// A section's contents, inflated if it is SHF_COMPRESSED.
std::string read_section(const Binary& file, const Section& section);

std::vector<Relocation> read_relocations(const Binary& file);
/// The same without the list, for an ELF object only.
void for_each_relocation(const Binary& object, llvm::function_ref<void(const Relocation&)> visit);

struct FullRelocation : Relocation {
  int64_t addend = 0;  // 0 where it stands in the patched bytes
};
std::vector<FullRelocation> read_full_relocations(const Binary& file);

/// Whether the loader fills a program's variable from a library's, which must then have it.
bool is_copy_relocation(Machine machine, uint32_t type);
std::string relocation_name(Machine machine, uint32_t type);

}  // namespace accdoctor
