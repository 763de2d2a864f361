#include "formats/archive/copy.h"

#include <llvm/Object/ArchiveWriter.h>

#include "formats/expected.h"
#include "formats/file_store.h"
#include "support/system.h"

namespace accdoctor {

void copy_archive(const std::string& path, const Binary& member, const std::string& replacement,
                  const std::string& copy) {
  FileStore store;
  const Binary& archive = store.open(path);
  std::vector<llvm::NewArchiveMember> members;
  for (const Binary& part : archive.members) {
    const bool is_replaced = part.member == member.member && part.bytes == member.bytes;
    members.emplace_back(llvm::MemoryBufferRef(is_replaced ? store.open(replacement).bytes : part.bytes,
                                               store.intern(file_name(part.member))));
  }
  require_sound(llvm::writeArchive(copy, members, llvm::SymtabWritingMode::NormalSymtab,
                                   llvm::object::Archive::K_GNU, /*Deterministic=*/true, /*Thin=*/false),
                archive);
}

}  // namespace accdoctor
