#pragma once

#include <llvm/Object/ELF.h>

#include "formats/expected.h"

// What elf.cpp and elf_linked.cpp share.
namespace accdoctor {

using Elf = llvm::object::ELF64LEFile;

/// Sections or names that share their bytes could make a small file the work of hours.
class OverlapGuard {
 public:
  explicit OverlapGuard(const Binary& file) : file_(file) {}

  std::string_view count(std::string_view bytes) {
    constexpr uint64_t kMostTimes = 16;
    total_ += bytes.size();
    if (total_ > kMostTimes * file_.bytes.size())
      throw InputError(file_.name(), "damaged (its sections or names overlap)");
    return bytes;
  }

  std::string_view string_at(std::string_view table, uint64_t offset) {
    if (offset == 0) return {};
    if (offset >= table.size())
      throw InputError(file_.name(), "damaged (a name lies outside its string table)");
    table.remove_prefix(offset);
    return count(table.substr(0, table.find('\0')));
  }

 private:
  const Binary& file_;
  uint64_t total_ = 0;
};

template <class Word>
llvm::ArrayRef<Word> section_words(const Elf& elf, uint32_t type, const Binary& file) {
  for (const Elf::Elf_Shdr& header : unwrap(elf.sections(), file)) {
    if (header.sh_type == type) return unwrap(elf.getSectionContentsAsArray<Word>(header), file);
  }
  return {};
}

Symbol read_symbol(const Elf::Elf_Sym& raw, std::string_view strings, OverlapGuard& guard);
std::vector<Symbol> read_symbol_table(const Elf& elf, uint32_t type, const Binary& file);

/// What the loader reads of a program or a shared object.
void read_linked(const Elf& elf, Binary& file);

}  // namespace accdoctor
