#include "formats/elf/elf.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Object/Decompressor.h>

#include "formats/coff/coff.h"
#include "formats/elf/gcc_sections.h"
#include "formats/elf/tables.h"

namespace accdoctor {
namespace {

using namespace llvm::ELF;

Elf open_elf(const Binary& file) { return unwrap(Elf::create(file.bytes), file); }

Machine machine_of(const Elf& elf, const Binary& file) {
  switch (elf.getHeader().e_machine) {
    case EM_X86_64:
      return Machine::x86_64;
    case EM_AARCH64:
      return Machine::aarch64;
    case EM_PPC64:
      return Machine::ppc64le;
    case EM_CUDA:
      return Machine::gpu;
    default:
      throw ForeignFileError(file.name(), "an ELF file for " +
                                              convertEMachineToArchName(elf.getHeader().e_machine).str() +
                                              "; only x86-64, AArch64 and ppc64le are read");
  }
}

void read_sections(const Elf& elf, Binary& file) {
  OverlapGuard guard(file);
  const auto headers = unwrap(elf.sections(), file);
  const auto ignore_warning = [](const llvm::Twine&) { return llvm::Error::success(); };
  const llvm::StringRef names = unwrap(elf.getSectionStringTable(headers, ignore_warning), file);
  file.sections.reserve(headers.size());
  for (const Elf::Elf_Shdr& header : headers) {
    Section section{.name = guard.string_at(names, header.sh_name),
                    .flags = header.sh_flags,
                    .type = header.sh_type,
                    .link = header.sh_link,
                    .size = header.sh_size};
    // A cubin's shared and local memory take no room in the file, under section types of their own.
    const bool has_bytes =
        header.sh_type != SHT_NOBITS && header.sh_type != SHT_NULL &&
        (file.machine != Machine::gpu || header.sh_type < SHT_LOPROC || (header.sh_flags & SHF_ALLOC) == 0 ||
         section.name == ".nv.global.init" || section.name.starts_with(".nv.constant"));
    if (has_bytes) section.data = llvm::toStringRef(unwrap(elf.getSectionContents(header), file));
    guard.count(section.data);
    file.sections.push_back(section);
  }
}

void read_comdat_groups(const Elf& elf, Binary& file) {
  for (const Elf::Elf_Shdr& header : unwrap(elf.sections(), file)) {
    if (header.sh_type != SHT_GROUP || header.sh_info >= file.symbols.size()) continue;
    const auto words = unwrap(elf.getSectionContentsAsArray<Elf::Elf_Word>(header), file);
    if (words.empty() || (words.front() & GRP_COMDAT) == 0) continue;
    const Symbol& key = file.symbols[header.sh_info];
    const HashedName signature = key.name.empty() ? hashed(file.sections[key.section].name) : key.key();
    for (const uint32_t index : words.drop_front()) {
      if (index < file.sections.size()) file.sections[index].comdat = signature;
    }
  }
}

template <class Visit>
void visit_relocations(const Binary& file, const Visit& visit) {
  if (file.sections.empty()) return;
  const Elf elf = open_elf(file);
  for (const Elf::Elf_Shdr& header : unwrap(elf.sections(), file)) {
    // --emit-relocs leaves a linked file sections that index .symtab; the loader's own are allocated.
    if (file.is_linked() ? (header.sh_flags & SHF_ALLOC) == 0 : header.sh_info >= file.sections.size())
      continue;
    const uint32_t patched = file.is_linked() ? 0 : uint32_t{header.sh_info};
    const auto visit_all = [&](const auto& entries) {
      for (const auto& entry : entries) {
        if (entry.getSymbol(false) >= file.symbols.size()) continue;
        const Relocation place{entry.r_offset, patched, entry.getType(false), entry.getSymbol(false)};
        if constexpr (requires { entry.r_addend; }) {
          visit(FullRelocation{place, entry.r_addend});
        } else {
          visit(FullRelocation{place});
        }
      }
    };
    if (header.sh_type == SHT_RELA) visit_all(unwrap(elf.relas(header), file));
    if (header.sh_type == SHT_REL) visit_all(unwrap(elf.rels(header), file));
  }
}

template <class Result>
std::vector<Result> relocations_as(const Binary& file) {
  std::vector<Result> relocations;
  visit_relocations(file, [&](const Result& relocation) { relocations.push_back(relocation); });
  return relocations;
}

}  // namespace

Symbol read_symbol(const Elf::Elf_Sym& raw, std::string_view strings, OverlapGuard& guard) {
  constexpr uint16_t kLargeCommon = 0xff02;  // x86-64, -mcmodel=medium
  Symbol symbol{.name = guard.string_at(strings, raw.st_name),
                .value = raw.st_value,
                .size = raw.st_size,
                .section = raw.st_shndx < SHN_LORESERVE ? uint32_t{raw.st_shndx} : 0,
                .binding = Binding::weak,  // STB_GNU_UNIQUE may repeat as well
                .type = raw.getType(),
                .other = raw.st_other,
                .defined = raw.st_shndx != SHN_UNDEF,
                .common = raw.st_shndx == SHN_COMMON || raw.st_shndx == kLargeCommon,
                .large_common = raw.st_shndx == kLargeCommon};
  if (raw.getBinding() == STB_LOCAL) symbol.binding = Binding::local;
  if (raw.getBinding() == STB_GLOBAL) symbol.binding = Binding::global;
  if (const size_t at = symbol.name.find('@'); at != std::string_view::npos) {
    symbol.old_version = symbol.defined && !symbol.name.substr(at).starts_with("@@");
    symbol.version = symbol.name.substr(symbol.name.rfind('@') + 1);
    symbol.name = symbol.name.substr(0, at);
  }
  if (symbol.binding != Binding::local) symbol.name_hash = hashed(symbol.name).hash();
  return symbol;
}

std::vector<Symbol> read_symbol_table(const Elf& elf, uint32_t type, const Binary& file) {
  const auto table = std::ranges::find(file.sections, type, &Section::type);
  if (table == file.sections.end()) return {};
  if (table->link >= file.sections.size()) throw InputError(file.name(), "damaged (symbols without names)");
  const auto large_indices = section_words<Elf::Elf_Word>(elf, SHT_SYMTAB_SHNDX, file);
  const auto raw_symbols = section_words<Elf::Elf_Sym>(elf, type, file);
  std::vector<Symbol> symbols;
  symbols.reserve(raw_symbols.size());
  OverlapGuard guard(file);
  for (const Elf::Elf_Sym& raw : raw_symbols) {
    Symbol symbol = read_symbol(raw, file.sections[table->link].data, guard);
    if (raw.st_shndx == SHN_XINDEX && symbols.size() < large_indices.size()) {
      symbol.section = large_indices[symbols.size()];
    }
    if (symbol.section >= file.sections.size()) symbol.section = 0;
    symbols.push_back(symbol);
  }
  return symbols;
}

void read_elf(Binary& file) {
  if (file.bytes.size() > EI_DATA &&
      (file.bytes[EI_CLASS] != ELFCLASS64 || file.bytes[EI_DATA] != ELFDATA2LSB)) {
    throw ForeignFileError(file.name(),
                           "a 32-bit or big-endian ELF file; only x86-64, AArch64 and ppc64le are read");
  }
  const Elf elf = open_elf(file);
  file.machine = machine_of(elf, file);
  read_sections(elf, file);
  const uint16_t type = elf.getHeader().e_type;
  if (file.machine == Machine::gpu) {
    file.kind = FileKind::cubin;
    file.symbols = read_symbol_table(elf, SHT_SYMTAB, file);
  } else if (type == ET_REL) {
    file.kind = FileKind::object;
    file.symbols = read_symbol_table(elf, SHT_SYMTAB, file);
    read_comdat_groups(elf, file);
    if (file.section(".gnu.lto_.opts") != nullptr) file.lto = Lto::fat_gimple;
    if (add_slim_lto_symbols(file)) file.lto = Lto::gimple;
    draw_outline(file);
  } else if (type == ET_EXEC || type == ET_DYN) {
    read_linked(elf, file);
  } else {
    throw InputError(file.name(), "an ELF file that is not an object, library or program (a core dump?)");
  }
}

std::vector<Symbol> read_static_symbols(const Binary& file) {
  if (file.is_coff) return read_coff_symbols(file);
  return file.is_linked() && !file.bytes.empty() ? read_symbol_table(open_elf(file), SHT_SYMTAB, file)
                                                 : file.symbols;
}

std::vector<uint64_t> read_section_addresses(const Binary& file) {
  std::vector<uint64_t> addresses(file.sections.size());
  if (!file.is_linked() || addresses.empty()) return addresses;
  const Elf elf = open_elf(file);
  std::ranges::transform(unwrap(elf.sections(), file), addresses.begin(), &Elf::Elf_Shdr::sh_addr);
  return addresses;
}

std::string read_section(const Binary& file, const Section& section) {
  constexpr uint64_t kLargest = uint64_t{1} << 30;
  if ((section.flags & SHF_COMPRESSED) == 0) return std::string(section.data);
  auto inflater = unwrap(llvm::object::Decompressor::create(section.name, section.data, true, true), file);
  if (inflater.getDecompressedSize() > kLargest) {
    throw InputError(file.name(), std::string(section.name) + " unpacks to more than the limit of 1 GiB");
  }
  std::string text;
  require_sound(inflater.resizeAndDecompress(text), file);
  return text;
}

std::vector<Relocation> read_relocations(const Binary& file) {
  if (file.lto == Lto::bitcode) return file.bitcode_uses;
  return file.is_coff ? read_coff_relocations(file) : relocations_as<Relocation>(file);
}

void for_each_relocation(const Binary& object, llvm::function_ref<void(const Relocation&)> visit) {
  visit_relocations(object, visit);
}

std::vector<FullRelocation> read_full_relocations(const Binary& file) {
  return file.lto == Lto::bitcode ? std::vector<FullRelocation>{} : relocations_as<FullRelocation>(file);
}

bool is_copy_relocation(Machine machine, uint32_t type) {
  if (machine == Machine::aarch64) return type == R_AARCH64_COPY;
  return machine == Machine::ppc64le ? type == R_PPC64_COPY : type == R_X86_64_COPY;
}

std::string relocation_name(Machine machine, uint32_t type) {
  uint32_t code = EM_X86_64;
  if (machine == Machine::aarch64) code = EM_AARCH64;
  if (machine == Machine::ppc64le) code = EM_PPC64;
  return llvm::object::getELFRelocationTypeName(code, type).str();
}

}  // namespace accdoctor
