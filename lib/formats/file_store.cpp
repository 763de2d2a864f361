#include "formats/file_store.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/BinaryFormat/Magic.h>
#include <llvm/Object/Archive.h>
#include <llvm/Support/DataExtractor.h>

#include "formats/bitcode.h"
#include "formats/coff/coff.h"
#include "formats/device/bundle.h"
#include "formats/device/fatbin.h"
#include "formats/elf/elf.h"
#include "formats/expected.h"
#include "support/jobs.h"
#include "support/system.h"

namespace accdoctor {
namespace {

bool is_text(std::string_view bytes) { return bytes.substr(0, 4096).find('\0') == std::string_view::npos; }

/// Everything but archives: no linker looks into one that is a member.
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

/// Unlike bitcode they keep nothing in the store, so all cores can read them.
void read_elf_members(Binary& archive) {
  // For a smaller one, starting a thread takes longer than it saves.
  constexpr size_t kSmallest = size_t{256} << 10;
  if (archive.bytes.size() < kSmallest) return;
  in_parallel(archive.members.size(), [&](size_t index) {
    if (archive.members[index].bytes.starts_with("\177ELF")) read_elf(archive.members[index]);
  });
  // The code comes before the symbols, and was mapped only as their neighbour.
  for (const Binary& member : archive.members) {
    if (const Section* symbols = member.section(".symtab"); symbols != nullptr && !symbols->data.empty())
      release_inner_pages({member.bytes.data(), symbols->data.data()});
  }
}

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

[[noreturn]] void refuse(const Binary& file) {
  const std::string what = describe_foreign(file);
  const std::string cause = what + ", not an ELF object, archive, library, program or device image";
  if (matches("a?Windows*", what)) throw WindowsFileError(file.name(), cause);
  if (file.kind == FileKind::bitcode || matches("a?macOS*", what)) throw ForeignFileError(file.name(), cause);
  throw InputError(file.name(), cause);
}

/// An archive that ends between two members still has the index of the whole. LLVM follows those offsets
/// unchecked.
void require_whole(const llvm::object::Archive& reader, const Binary& archive) {
  using llvm::object::Archive;
  if (reader.kind() != Archive::K_GNU && reader.kind() != Archive::K_GNU64) return;
  const uint32_t width = reader.kind() == Archive::K_GNU ? 4 : 8;
  const llvm::DataExtractor index(reader.getSymbolTable(), /*IsLittleEndian=*/false, 8);
  uint64_t at = 0;
  for (uint64_t left = index.getUnsigned(&at, width); left > 0; --left) {
    if (!index.isValidOffsetForDataOfSize(at, width) ||
        index.getUnsigned(&at, width) >= archive.bytes.size()) {
      throw InputError(archive.path, "cut short or damaged (its index points past its end)");
    }
  }
}

Binary member_in(const Binary& archive, std::string name, const llvm::object::Archive::Child& child) {
  Binary member{.path = archive.path, .member = std::move(name), .bytes = unwrap(child.getBuffer(), archive)};
  if (member.bytes.data() + member.bytes.size() > child.getParent()->getData().end())
    throw InputError(member.name(), "cut short");
  return member;
}

/// GNU ar lists each member of an archive that is put into a thin one, as /NAME:OFFSET. LLVM does not know
/// that.
std::optional<std::pair<std::string, uint64_t>> nested_place(const llvm::object::Archive::Child& child,
                                                             const Binary& archive) {
  llvm::StringRef raw = unwrap(child.getRawName(), archive);
  uint64_t name = 0;
  uint64_t offset = 0;
  if (!child.getParent()->isThin() || !raw.consume_front("/") || raw.consumeInteger(10, name) ||
      !raw.consume_front(":") || raw.consumeInteger(10, offset))
    return std::nullopt;
  return std::pair(child.getParent()->getStringTable().substr(name).split("/\n").first.str(), offset);
}

Binary nested_member(const Binary& outer, const std::string& name, std::string_view bytes, uint64_t offset) {
  using llvm::object::Archive;
  const auto reader = unwrap(Archive::create({bytes, name}), outer);
  if (reader->isThin() || offset + sizeof(llvm::object::UnixArMemHdrType) > bytes.size())
    throw InputError(outer.path, "a thin archive whose member " + name + " has changed since");
  llvm::Error error = llvm::Error::success();
  const Archive::Child child(reader.get(), &bytes[offset], &error);
  require_sound(std::move(error), outer);
  return member_in(outer, name + "(" + unwrap(child.getName(), outer).str() + ")", child);
}

/// ar lists the symbols of an LTO object only if it has the compiler's plugin.
bool is_listed(const Binary& member, std::string_view index) {
  // GCC's LTO symbols come last; with -g, the ELF table before them has a marker that the plugin does not
  // list.
  const auto backwards = std::views::reverse(member.symbols);
  const auto symbol = find_if(backwards, &Symbol::is_definition);
  return symbol == backwards.end() || index.find(std::string(symbol->name) + '\0') != std::string_view::npos;
}

bool holds_only_elf(const llvm::object::Archive& reader, const Binary& archive) {
  if (reader.isThin()) return false;
  bool is_elf = true;
  llvm::Error error = llvm::Error::success();
  for (const auto& child : reader.children(error))
    is_elf &= llvm::expectedToOptional(child.getBuffer()).value_or("").starts_with("\177ELF");
  require_sound(std::move(error), archive);
  return is_elf;
}

}  // namespace

FileStore::FileStore(FileStore* lender) : lender_(lender) {
  if (lender != nullptr) substitutes_ = lender->substitutes_;
}

void FileStore::substitute(const std::string& path, const std::string& replacement) {
  const std::string real = real_path(path);
  if (std::exchange(substitutes_[real], replacement) == replacement) return;
  for (auto entry = files_.begin(); entry != files_.end();) {
    const auto known = entry++;
    const bool may_be_it =
        file_name(known->first) == file_name(path) || file_name(known->first) == file_name(real);
    if (may_be_it && real_path(known->first) == real) replaced_.push_back(files_.extract(known));
  }
}

bool FileStore::has_substitute(const std::string& path) const {
  return !substitutes_.empty() && substitutes_.contains(real_path(path));
}

std::string_view FileStore::map(const std::string& path) {
  if (has_substitute(path)) return map(substitutes_.at(real_path(path)));
  auto known = buffers_.find(path);
  if (known == buffers_.end()) known = buffers_.emplace(path, std::make_unique<MappedFile>(path)).first;
  return known->second->bytes();
}

void FileStore::preload(const Words& paths) {
  // For fewer, starting a thread takes longer than it saves.
  constexpr size_t kFewest = 32;
  if (paths.size() < kFewest) return;
  std::vector<std::pair<std::unique_ptr<MappedFile>, Binary>> loaded(paths.size());
  in_parallel(paths.size(), [&](size_t index) {
    const std::string& path = paths[index];
    if (buffers_.contains(path) || has_substitute(path) || is_borrowed(path)) return;
    try {
      auto mapped = std::make_unique<MappedFile>(path);
      Binary file{.path = path, .bytes = mapped->bytes()};
      if (!file.bytes.starts_with("\177ELF")) return;
      read_elf(file);
      loaded[index] = {std::move(mapped), std::move(file)};
    } catch (const InputError&) {
      return;
    }
  });
  for (auto& [mapped, file] : loaded) {
    const std::string path = file.path;
    if (mapped && buffers_.try_emplace(path, std::move(mapped)).second) files_.emplace(path, std::move(file));
  }
}

bool FileStore::visit_index(const std::string& path, bool must_be_whole,
                            llvm::function_ref<void(std::string_view)> visit) try {
  using llvm::object::Archive;
  const Binary archive{.path = path, .bytes = map(path)};
  if (llvm::identify_magic(archive.bytes) != llvm::file_magic::archive) return false;
  const auto reader = unwrap(Archive::create({archive.bytes, path}), archive);
  if (reader->kind() != Archive::K_GNU || reader->getSymbolTable().size() < 4) return false;
  // A count, as many offsets, and then the names. Those of templates can take tens of megabytes.
  constexpr ptrdiff_t kMostKept = ptrdiff_t{4} << 20;
  const llvm::StringRef listed =
      reader->getSymbolTable().substr(4 * (uint64_t{reader->getNumberOfSymbols()} + 1));
  const char* kept = listed.begin();
  for (const llvm::StringRef name : llvm::split(listed, '\0')) {
    if (must_be_whole && name == "__gnu_lto_slim") return false;
    visit(name);
    if (name.end() - kept > kMostKept) release_pages({std::exchange(kept, name.end()), kMostKept});
  }
  return !must_be_whole || holds_only_elf(*reader, archive);
} catch (const InputError&) {
  return false;
}

/// Objects serve one link each, and would add up.
bool FileStore::is_borrowed(const std::string& path) const {
  return lender_ != nullptr && substitutes_.empty() && matches("*.a *.so *.so.* /*/*crt*.o", path);
}

const Binary& FileStore::lend(const std::string& path) {
  const auto read = [&] {
    auto store = std::make_unique<FileStore>();
    store->open_linker_input(path);
    return store;
  };
  return lent_.get({path.starts_with('/') ? path : absolute_path(path), path}, read)->files_.at(path);
}

void FileStore::read_archive(Binary& archive) {
  archive.kind = FileKind::archive;
  const auto reader = unwrap(llvm::object::Archive::create({archive.bytes, archive.path}), archive);
  std::vector<llvm::object::Archive::Child> children;
  llvm::Error error = llvm::Error::success();
  for (const auto& child : reader->children(error)) children.push_back(child);
  require_sound(std::move(error), archive);

  const auto map_member = [&](const std::string& path) {
    if (!exists(path)) throw InputError(archive.path, "a thin archive whose member " + path + " is missing");
    return map(path);
  };
  archive.members.reserve(children.size());
  for (const auto& child : children) {
    Binary member{.path = archive.path};
    if (const auto place = nested_place(child, archive)) {
      const auto& [name, offset] = *place;
      member = nested_member(archive, name, map_member(in_folder(folder_of(archive.path), name)), offset);
    } else if (reader->isThin()) {
      member.member = unwrap(child.getName(), archive);
      member.bytes = map_member(unwrap(child.getFullName(), archive));
    } else {
      member = member_in(archive, unwrap(child.getName(), archive).str(), child);
    }
    archive.members.push_back(std::move(member));
  }
  read_elf_members(archive);
  for (Binary& member : archive.members) {
    if (archive.is_coff && starts_as_coff(member.bytes)) {
      read_coff(member);
    } else if (member.kind == FileKind::other) {
      read_part(member, *this);
    }
    if (archive.dynamic.soname.empty() && member.is_coff) archive.dynamic.soname = member.dynamic.soname;
    if (member.needs_lto()) member.indexed = is_listed(member, reader->getSymbolTable());
    if (archive.machine == Machine::none) archive.machine = member.machine;
  }
  archive.indexed = reader->hasSymbolTable();
  require_whole(*reader, archive);
  const auto is_readable = [](const Binary& member) { return member.kind != FileKind::other; };
  auto foreign = find_if(archive.members, [](const Binary& member) { return starts_as_coff(member.bytes); });
  if (foreign == archive.members.end())
    foreign =
        find_if(archive.members, [](const Binary& member) { return matches("*.o *.obj", member.member); });
  if (foreign != archive.members.end() && none_of(archive.members, is_readable)) refuse(*foreign);
}

const Binary& FileStore::open_linker_input(const std::string& path) {
  if (const auto known = files_.find(path); known != files_.end()) {
    if (known->second.is_coff) refuse(known->second);
    return known->second;
  }
  if (is_borrowed(path)) return lender_->lend(path);
  Binary file{.path = path, .bytes = map(path), .skips_symbols = skips_linked_symbols_};
  if (llvm::identify_magic(file.bytes) == llvm::file_magic::archive) {
    read_archive(file);
  } else {
    read_part(file, *this);
    if (file.kind == FileKind::other && !is_text(file.bytes)) refuse(file);
  }
  return files_.emplace(path, std::move(file)).first->second;
}

const Binary& FileStore::open(const std::string& path) {
  const Binary& file = open_linker_input(path);
  if (file.kind == FileKind::other || file.kind == FileKind::bitcode) refuse(file);
  return file;
}

const Binary& FileStore::open_any(const std::string& path) {
  if (const auto known = files_.find(path); known != files_.end() && known->second.is_coff)
    return known->second;
  try {
    return open(path);
  } catch (const WindowsFileError&) {
    // Text that starts with MZ, which was kept as a linker script.
    if (files_.contains(path)) throw;
    Binary file{.path = path, .bytes = map(path), .is_coff = true};
    if (starts_as_coff(file.bytes)) {
      read_coff(file);
    } else {
      read_archive(file);
    }
    return files_.emplace(path, std::move(file)).first->second;
  }
}

const Binary* FileStore::try_open_any(const std::string& path) {
  if (const Binary* file = try_open(path); file != nullptr || !is_file(path)) return file;
  try {
    return &open_any(path);
  } catch (const InputError&) {
    return nullptr;
  }
}

const Binary* FileStore::try_open(const std::string& path) {
  if (!is_file(path)) return nullptr;
  try {
    return &open_linker_input(path);
  } catch (const InputError&) {
    return nullptr;
  }
}

void FileStore::forget_all() {
  files_.clear();
  replaced_.clear();
  adopted_.clear();
  substitutes_.clear();
  buffers_.clear();
  lent_.clear();
}

const Binary& FileStore::adopt(Binary file) { return adopted_.emplace_back(std::move(file)); }

std::string_view FileStore::intern(std::string text) { return texts_.emplace_back(std::move(text)); }

}  // namespace accdoctor
