#include "link/loader_cache.h"

#include <llvm/Support/DataExtractor.h>
#include <llvm/Support/MemoryBuffer.h>

namespace accdoctor {

LoaderCache::LoaderCache() {
  const auto file = llvm::MemoryBuffer::getFile("/etc/ld.so.cache");
  if (!file) return;
  // Before glibc 2.32 a table in the old format comes first.
  const llvm::StringRef all = (*file)->getBuffer();
  table_ = all.substr(all.find("glibc-ld.so.cache1.1"));
}

Words LoaderCache::paths_of(const std::string& name) const {
  constexpr uint64_t kCountOffset = 20;
  constexpr uint64_t kHeaderSize = 48;
  constexpr uint64_t kEntrySize =
      24;  // flags, offsets of the name and of the path, then hardware capabilities
  const llvm::DataExtractor table(table_, true, 8);
  const auto number_at = [&](uint64_t offset) -> uint64_t { return table.getU32(&offset); };
  const auto text_at = [&](uint64_t offset) { return table.getCStrRef(&offset); };
  const uint64_t end = std::min(kHeaderSize + (number_at(kCountOffset) * kEntrySize), table.size());
  Words paths;
  for (uint64_t entry = kHeaderSize; entry < end; entry += kEntrySize) {
    if (text_at(number_at(entry + 4)) == name) paths.emplace_back(text_at(number_at(entry + 8)));
  }
  return paths;
}

}  // namespace accdoctor
