#include "formats/file_kinds.h"

#include <llvm/BinaryFormat/Magic.h>

#include "formats/bitcode.h"
#include "formats/coff/coff.h"
#include "formats/device/bundle.h"
#include "formats/device/fatbin.h"
#include "formats/elf/elf.h"

namespace accdoctor {
namespace {

std::string describe_foreign(const Binary& file) {
  using Magic = llvm::file_magic;
  const Magic::Impl magic = llvm::identify_magic(file.bytes);
  if (file.kind == FileKind::bitcode) return "LLVM bitcode whose symbols cannot be read";
  if (file.bytes.substr(0, 4096).find_first_not_of('\0') == std::string_view::npos)
    return "zeros, as a crash or a full disk leaves them";
  if (file.is_coff || starts_as_coff(file.bytes)) return "a Windows (PE or COFF) file";
  if (magic >= Magic::macho_object && magic <= Magic::macho_file_set) return "a macOS (Mach-O) file";
  if (is_lfs_pointer(file)) return "a Git LFS pointer";
  return is_text(file.bytes) ? "a text file" : "a file of an unknown kind";
}

}  // namespace

bool is_text(std::string_view bytes) { return bytes.substr(0, 4096).find('\0') == std::string_view::npos; }

void read_part(Binary& file, FileStore& store) {
  if (file.bytes.starts_with("\177ELF")) {
    read_elf(file);
  } else if (starts_with_fatbin(file.bytes) || is_device_bundle(file)) {
    file.kind = FileKind::fatbin;
    file.machine = Machine::gpu;
  } else if (llvm::identify_magic(file.bytes) == llvm::file_magic::bitcode) {
    read_bitcode(file, store);
  } else if (is_ptx(file.bytes)) {
    file.kind = FileKind::ptx;
    file.machine = Machine::gpu;
  }
}

void refuse_foreign(const Binary& file) {
  const std::string what = describe_foreign(file);
  const std::string cause = what + ", not an ELF object, archive, library, program or device image";
  if (matches("a?Windows*", what)) throw WindowsFileError(file.name(), cause);
  if (file.kind == FileKind::bitcode || matches("a?macOS*", what)) throw ForeignFileError(file.name(), cause);
  throw InputError(file.name(), cause);
}

}  // namespace accdoctor
