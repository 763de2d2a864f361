#include <llvm/ADT/StringExtras.h>
#include <llvm/BinaryFormat/ELF.h>
#include <llvm/BinaryFormat/Magic.h>
#include <llvm/Object/COFFImportFile.h>

#include "formats/coff/reader.h"
#include "formats/elf/gcc_sections.h"

namespace accdoctor {
namespace {

namespace pe = llvm::COFF;
using llvm::object::coff_section;
using llvm::object::COFFSymbolRef;

Machine windows_machine(uint16_t code, const Binary& file) {
  if (code == pe::IMAGE_FILE_MACHINE_AMD64) return Machine::x86_64;
  if (code == pe::IMAGE_FILE_MACHINE_ARM64) return Machine::aarch64;
  if (code == pe::IMAGE_FILE_MACHINE_UNKNOWN) return Machine::none;
  throw ForeignFileError(
      file.name(), fmt::format("a Windows file for {}; only x64 and ARM64 are read",
                               code == pe::IMAGE_FILE_MACHINE_I386 ? "32-bit x86" : "another processor"));
}

/// A linked file keeps only eight characters of a section's name.
std::string_view whole_section_name(std::string_view name) {
  for (const std::string_view whole : {".nv_fatbin", ".nvFatBinSegment", "__nv_relfatbin", "__nv_module_id",
                                       ".hip_fatbin", ".hipFatBinSegment", ".llvm.offloading"}) {
    if (name == whole.substr(0, pe::NameSize)) return whole;
  }
  return name;
}

void read_coff_sections(const Coff& coff, Binary& file) {
  using namespace llvm::ELF;
  OverlapGuard guard(file);
  file.sections.emplace_back();
  for (const llvm::object::SectionRef& each : coff.sections()) {
    const coff_section* header = coff.getCOFFSection(each);
    const auto has = [&](uint32_t flags) { return (header->Characteristics & flags) != 0; };
    llvm::ArrayRef<uint8_t> contents;
    require_sound(coff.getSectionContents(header, contents), file);
    Section section{.name = whole_section_name(guard.count(unwrap(coff.getSectionName(header), file))),
                    .data = guard.count(llvm::toStringRef(contents)),
                    .type = header->PointerToRawData == 0 ? SHT_NOBITS : SHT_PROGBITS,
                    .size = file.is_linked() ? header->VirtualSize : header->SizeOfRawData};
    if (!has(pe::IMAGE_SCN_MEM_DISCARDABLE | pe::IMAGE_SCN_LNK_REMOVE)) section.flags |= SHF_ALLOC;
    if (has(pe::IMAGE_SCN_CNT_CODE | pe::IMAGE_SCN_MEM_EXECUTE)) section.flags |= SHF_EXECINSTR;
    if (has(pe::IMAGE_SCN_MEM_WRITE)) section.flags |= SHF_WRITE;
    file.sections.push_back(section);
  }
}

/// The name lies in the records that follow; GNU as puts a long one into the string table.
llvm::StringRef source_name(const Coff& coff, COFFSymbolRef symbol, const Binary& file) {
  const llvm::ArrayRef<uint8_t> records = coff.getSymbolAuxData(symbol);
  const llvm::StringRef text = llvm::toStringRef(records).split('\0').first;
  if (!text.empty() || records.empty()) return text;
  const auto* as_name = reinterpret_cast<const llvm::object::coff_symbol_generic*>(records.data());
  return as_name->Name.Offset.Offset == 0 ? "" : unwrap(coff.getSymbolName(as_name), file);
}

Symbol convert_symbol(const Coff& coff, COFFSymbolRef raw, const Binary& file) {
  using namespace llvm::ELF;
  if (raw.isFileRecord())
    return {
        .name = source_name(coff, raw, file), .binding = Binding::local, .type = STT_FILE, .defined = true};
  const int32_t number = raw.getSectionNumber();
  llvm::StringRef name = unwrap(coff.getSymbolName(raw), file);
  Symbol symbol{.value = raw.getValue(),
                .section = number > 0 && std::cmp_less(number, file.sections.size())
                               ? static_cast<uint32_t>(number)
                               : 0,
                .binding = raw.isExternal() ? Binding::global : Binding::local,
                .defined = !raw.isUndefined(),
                .common = raw.isExternal() && raw.isCommon()};
  symbol.is_dllimport = raw.isExternal() && name.consume_front(kImportPrefix);
  symbol.name = name;
  // It names another symbol, which stands in where nothing defines it.
  if (raw.isWeakExternal()) symbol.binding = Binding::weak;
  if (symbol.common) symbol.size = symbol.value;
  const bool is_code = (file.sections[symbol.section].flags & SHF_EXECINSTR) != 0;
  const bool is_function = raw.getComplexType() == pe::IMAGE_SYM_DTYPE_FUNCTION;
  if (raw.isSection() || (raw.isSectionDefinition() && !is_function)) {
    symbol.type = STT_SECTION;
  } else if (is_function || (is_code && raw.isExternal())) {
    symbol.type = STT_FUNC;
  } else if (symbol.section != 0 && !is_code) {
    symbol.type = STT_OBJECT;
  }
  return symbol;
}

/// In table order, with an empty symbol for each auxiliary record, since relocations count those.
std::vector<Symbol> read_symbols(const Coff& coff, const Binary& file) {
  // LLVM checks the table's size in 32 bits, which a large count wraps round.
  if (coff.getNumberOfSymbols() > file.bytes.size() / coff.getSymbolTableEntrySize())
    throw InputError(file.name(), "cut short or damaged (its symbols pass its end)");
  OverlapGuard guard(file);
  std::vector<Symbol> symbols(coff.getNumberOfSymbols(), Symbol{.binding = Binding::local});
  std::vector<bool> may_repeat(file.sections.size());
  for (uint32_t index = 0; index < symbols.size(); ++index) {
    const COFFSymbolRef raw = unwrap(coff.getSymbol(index), file);
    if (raw.getNumberOfAuxSymbols() >= symbols.size() - index)
      throw InputError(file.name(), "cut short or damaged (a symbol's records pass the end of the table)");
    const Symbol& symbol = symbols[index] = convert_symbol(coff, raw, file);
    guard.count(symbol.name);
    if (const auto* section = raw.getSectionDefinition(); section != nullptr && symbol.section != 0)
      may_repeat[symbol.section] =
          symbol.type == llvm::ELF::STT_SECTION && section->Selection > pe::IMAGE_COMDAT_SELECT_NODUPLICATES;
    index += raw.getNumberOfAuxSymbols();
  }
  for (Symbol& symbol : symbols) {
    if (symbol.binding == Binding::global && may_repeat[symbol.section]) symbol.binding = Binding::weak;
  }
  return symbols;
}

/// COFF keeps no sizes, so a function reaches to the next one.
void measure_functions(Binary& object) {
  std::map<std::pair<uint32_t, uint64_t>, std::vector<Symbol*>, std::greater<>> by_start;
  for (Symbol& symbol : object.symbols) {
    if (symbol.type == llvm::ELF::STT_FUNC && symbol.section != 0)
      by_start[{symbol.section, symbol.value}].push_back(&symbol);
  }
  std::pair<uint32_t, uint64_t> next;
  for (const auto& [start, symbols] : by_start) {
    const uint64_t end = next.first == start.first ? next.second : object.sections[start.first].size;
    for (Symbol* symbol : symbols) symbol->size = end - std::min(end, start.second);
    next = start;
  }
}

/// GNU's import libraries have a whole object for each name: __imp_NAME, and for a function a jump to it.
void read_long_import(Binary& member) {
  if (member.section(".idata$7") == nullptr) return;
  const auto address =
      find_if(member.symbols, [](const Symbol& one) { return one.defined && one.is_dllimport; });
  if (address == member.symbols.end()) {
    const std::string_view dll = member.section(".idata$7")->data;
    member.dynamic.soname = dll.substr(0, dll.find('\0'));
    return;
  }
  for (Symbol& jump : member.symbols) {
    if (jump.is_dllimport || !jump.is_definition() || jump.name != address->name) continue;
    address->type = llvm::ELF::STT_FUNC;
    jump = {.binding = Binding::local};
  }
}

/// A header, the symbol's name and the DLL's.
void read_short_import(Binary& member) {
  using Header = llvm::object::coff_import_header;
  if (member.bytes.size() < sizeof(Header)) throw InputError(member.name(), "cut short");
  const auto& header = *reinterpret_cast<const Header*>(member.bytes.data());
  member.machine = windows_machine(header.Machine, member);
  if (is_for_whole_program(member)) return;
  const auto [name, rest] = llvm::StringRef(member.bytes).drop_front(sizeof(Header)).split('\0');
  if (!rest.contains('\0')) throw InputError(member.name(), "cut short");
  member.dynamic.soname = rest.split('\0').first;
  member.symbols = {{.name = name,
                     .type = static_cast<uint8_t>(header.getType() == pe::IMPORT_DATA ? llvm::ELF::STT_OBJECT
                                                                                      : llvm::ELF::STT_FUNC),
                     .defined = true,
                     .is_dllimport = true}};
}

bool has_no_sections(std::string_view bytes) {
  const llvm::file_magic magic = llvm::identify_magic(bytes);
  return magic == llvm::file_magic::coff_import_library || magic == llvm::file_magic::coff_cl_gl_object;
}

/// A .NET assembly names 32-bit x86, and runs on any processor.
bool is_managed(const Coff& coff) {
  const llvm::object::data_directory* runtime = coff.getDataDirectory(pe::CLR_RUNTIME_HEADER);
  return runtime != nullptr && runtime->RelativeVirtualAddress != 0;
}

}  // namespace

bool starts_as_coff(std::string_view bytes) {
  if (bytes.starts_with("MZ") || has_no_sections(bytes)) return true;
  // LLVM takes any two zeros for an object that suits all processors.
  if (bytes.starts_with(std::string_view("\0\0", 2)) && !bytes.substr(2).starts_with("\xff\xff"))
    return false;
  return llvm::identify_magic(bytes) == llvm::file_magic::coff_object;
}

bool is_for_whole_program(const Binary& object) {
  // Its header is an import's, with a version.
  return object.is_coff && has_no_sections(object.bytes) &&
         object.bytes.substr(4, 1) != std::string_view("\0", 1);
}

void read_coff(Binary& file) {
  file.is_coff = true;
  file.kind = FileKind::object;
  if (has_no_sections(file.bytes)) {
    read_short_import(file);
    return;
  }
  const bool is_linked = file.bytes.starts_with("MZ");
  if (is_linked && llvm::identify_magic(file.bytes) != llvm::file_magic::pecoff_executable)
    throw InputError(file.name(), "cut short or damaged (a Windows program without its PE header)");
  const std::unique_ptr<Coff> coff = open_coff(file);
  if (!is_managed(*coff) || coff->is64()) file.machine = windows_machine(coff->getMachine(), file);
  if (is_linked)
    file.kind =
        (coff->getCharacteristics() & pe::IMAGE_FILE_DLL) != 0 ? FileKind::shared : FileKind::executable;
  read_coff_sections(*coff, file);
  if (is_linked) {
    if (file.machine != Machine::none) read_dll_tables(*coff, file);
    return;
  }
  // LLVM reads on without a table that does not fit the file.
  if (coff->getRawNumberOfSymbols() != coff->getNumberOfSymbols())
    throw InputError(file.name(), "cut short or damaged (its symbols pass its end)");
  file.symbols = read_symbols(*coff, file);
  measure_functions(file);
  add_slim_lto_symbols(file);
  read_long_import(file);
}

bool is_dllimport_in(const Binary& user, std::string_view name) {
  return any_of(user.symbols,
                [&](const Symbol& one) { return one.is_dllimport && !one.defined && one.name == name; });
}

std::vector<Symbol> read_coff_symbols(const Binary& file) {
  return file.is_linked() ? read_symbols(*open_coff(file), file) : file.symbols;
}

std::vector<Relocation> read_coff_relocations(const Binary& object) {
  std::vector<Relocation> relocations;
  if (object.is_linked() || object.sections.empty()) return relocations;
  const std::unique_ptr<Coff> coff = open_coff(object);
  OverlapGuard guard(object);
  uint32_t number = 0;
  for (const llvm::object::SectionRef& section : coff->sections()) {
    ++number;
    const auto entries = coff->getRelocations(coff->getCOFFSection(section));
    if (entries.empty()) continue;
    if (entries.data() == nullptr)
      throw InputError(object.name(), "cut short or damaged (its relocations pass its end)");
    const char* start = reinterpret_cast<const char*>(entries.data());
    const std::string_view bytes =
        guard.count(object.bytes.substr(start - object.bytes.data(), entries.size() * sizeof(entries[0])));
    for (const auto& entry : entries.take_front(bytes.size() / sizeof(entries[0]))) {
      if (entry.SymbolTableIndex < object.symbols.size())
        relocations.push_back({entry.VirtualAddress, number, entry.Type, entry.SymbolTableIndex});
    }
  }
  return relocations;
}

}  // namespace accdoctor
