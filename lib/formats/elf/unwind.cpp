#include <llvm/Support/DataExtractor.h>

#include "formats/elf/references.h"

namespace accdoctor {

std::vector<std::pair<uint32_t, uint32_t>> find_unwind_uses(const Binary& object,
                                                            const std::vector<Relocation>& relocations) {
  std::vector<std::pair<uint32_t, uint32_t>> uses;
  const Section* frames = object.section(".eh_frame");
  if (frames == nullptr) return uses;
  std::map<uint64_t, uint32_t> symbol_at;
  for (const Relocation& relocation : relocations) {
    if (&object.sections[relocation.section] == frames) symbol_at[relocation.offset] = relocation.symbol;
  }
  // A record is its length, then 0 for a common part or the distance back to its own; the rest start with
  // their code.
  std::map<uint64_t, std::vector<uint32_t>> common_parts;
  const llvm::DataExtractor bytes(frames->data, true, 8);
  for (uint64_t start = 0, end = 0; bytes.isValidOffsetForDataOfSize(start, 8); start = end) {
    uint64_t at = start;
    end = start + 4 + bytes.getU32(&at);
    const uint32_t distance = bytes.getU32(&at);
    std::vector<uint32_t> named;
    for (auto entry = symbol_at.lower_bound(start); entry != symbol_at.lower_bound(end); ++entry)
      named.push_back(entry->second);
    if (distance == 0) common_parts[start] = named;
    if (distance == 0 || named.empty()) continue;
    const uint32_t code = object.symbols[named.front()].section;
    for (const uint32_t symbol : common_parts[start + 4 - distance]) uses.emplace_back(code, symbol);
    for (size_t i = 1; i < named.size(); ++i) uses.emplace_back(code, named[i]);
  }
  return uses;
}

}  // namespace accdoctor
