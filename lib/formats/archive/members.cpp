#include <llvm/ADT/StringExtras.h>
#include <llvm/BinaryFormat/Magic.h>
#include <llvm/Object/Archive.h>
#include <llvm/Support/DataExtractor.h>

#include "formats/coff/coff.h"
#include "formats/elf/elf.h"
#include "formats/expected.h"
#include "formats/file_kinds.h"
#include "formats/file_store.h"
#include "support/jobs.h"
#include "support/system.h"

namespace accdoctor {
namespace {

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
      release_inner_pages({member.bytes.begin(), symbols->data.begin()});
  }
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
  if (foreign != archive.members.end() && none_of(archive.members, is_readable)) refuse_foreign(*foreign);
}

}  // namespace accdoctor
