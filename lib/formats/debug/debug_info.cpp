#include "formats/debug/debug_info.h"

#include <cstring>

#include <llvm/DebugInfo/DWARF/DWARFCompileUnit.h>
#include <llvm/Object/ObjectFile.h>

#include "formats/crash_guard.h"
#include "formats/elf/elf.h"
#include "formats/elf/tables.h"
#include "support/system.h"

namespace accdoctor {
namespace {

using namespace llvm::ELF;

void ignore_error(llvm::Error error) { llvm::consumeError(std::move(error)); }

/// "debug_info", also for the copy that an LTO object has; empty for any other section.
std::string_view dwarf_name(const Binary& file, const Section& section) {
  llvm::StringRef name = section.name;
  if (file.lto == Lto::gimple && !name.consume_front(".gnu.debuglto_")) return {};
  return name.starts_with(".debug_") && !section.is_in_group() ? name.drop_front() : "";
}

size_t absolute_bytes(Machine machine, uint32_t type) {
  const auto bytes = [&](uint32_t narrow, uint32_t wide) -> size_t {
    if (type == narrow) return 4;
    return type == wide ? 8 : 0;
  };
  if (machine == Machine::aarch64) return bytes(R_AARCH64_ABS32, R_AARCH64_ABS64);
  return machine == Machine::ppc64le ? bytes(R_PPC64_ADDR32, R_PPC64_ADDR64)
                                     : bytes(R_X86_64_32, R_X86_64_64);
}

/// LLVM would put every relocation into a hash table, which takes longer than to read the entries.
class RelocatedSections {
 public:
  explicit RelocatedSections(const Binary& object) : object_(object), copies_(object.sections.size()) {
    for (size_t index = 0; index < object.sections.size(); ++index) {
      if (is_needed(index) && (object.sections[index].flags & SHF_COMPRESSED) != 0) copy(index);
    }
    const Elf elf = unwrap(Elf::create(object.bytes), object);
    for (const Elf::Elf_Shdr& header : unwrap(elf.sections(), object)) {
      if (header.sh_type == SHT_RELA && is_needed(header.sh_info))
        apply(unwrap(elf.relas(header), object), copy(header.sh_info));
    }
    for (size_t index = 0; index < object.sections.size(); ++index) {
      if (!is_needed(index)) continue;
      const std::string_view bytes = copies_[index].empty() ? object.sections[index].data : copies_[index];
      buffers_.try_emplace(dwarf_name(object, object.sections[index]),
                           llvm::MemoryBuffer::getMemBuffer(bytes, "", false));
    }
  }

  [[nodiscard]] std::unique_ptr<llvm::DWARFContext> open() const {
    return llvm::DWARFContext::create(buffers_, sizeof(uint64_t), true, ignore_error, ignore_error);
  }

 private:
  [[nodiscard]] bool is_needed(size_t index) const {
    constexpr std::array<std::string_view, 9> kNeeded{"debug_info",        "debug_abbrev",   "debug_str",
                                                      "debug_str_offsets", "debug_line",     "debug_line_str",
                                                      "debug_loc",         "debug_loclists", "debug_addr"};
    return index < object_.sections.size() && contains(kNeeded, dwarf_name(object_, object_.sections[index]));
  }

  std::string& copy(size_t index) {
    if (copies_[index].empty()) copies_[index] = read_section(object_, object_.sections[index]);
    return copies_[index];
  }

  void apply(Elf::Elf_Rela_Range entries, std::string& bytes) const {
    for (const Elf::Elf_Rela& entry : entries) {
      const size_t width = absolute_bytes(object_.machine, entry.getType(false));
      if (entry.getSymbol(false) >= object_.symbols.size() || bytes.size() < width ||
          entry.r_offset > bytes.size() - width)
        continue;
      const llvm::support::ulittle64_t value(object_.symbols[entry.getSymbol(false)].value + entry.r_addend);
      std::memcpy(&bytes[entry.r_offset], &value, width);
    }
  }

  const Binary& object_;
  std::vector<std::string> copies_;
  llvm::StringMap<std::unique_ptr<llvm::MemoryBuffer>> buffers_;
};

/// The unit itself, or the one in its .dwo file; null if that is lost.
llvm::DWARFUnit* whole_unit(const Binary& file, llvm::DWARFUnit& unit) {
  using namespace llvm::dwarf;
  const std::string name = toString(unit.getUnitDIE().find({DW_AT_dwo_name, DW_AT_GNU_dwo_name}), "");
  if (name.empty()) return &unit;
  const std::string recorded = in_folder(toString(unit.getUnitDIE().find(DW_AT_comp_dir), ""), name);
  const std::string beside = in_folder(folder_of(file.path), file_name(name));
  // LLVM would wait for ever on a pipe.
  if (is_irregular(recorded) || is_irregular(beside) || is_irregular(file.path + ".dwp")) return nullptr;
  llvm::DWARFUnit* split = unit.getNonSkeletonUnitDIE(false, located(beside)).getDwarfUnit();
  return split == &unit ? nullptr : split;
}

}  // namespace

void with_dwarf(const Binary& file, const std::function<void(llvm::DWARFContext&)>& read) {
  using Relocations = llvm::DWARFContext::ProcessDebugRelocations;
  const std::string path = located(file.path);
  const auto object = unwrap(llvm::object::ObjectFile::createObjectFile({file.bytes, path}), file);
  // LLVM does not know a cubin's relocations, which patch only addresses.
  const Relocations relocations = file.machine == Machine::gpu ? Relocations::Ignore : Relocations::Process;
  survives([&] {
    read(*llvm::DWARFContext::create(*object, relocations, nullptr, "", ignore_error, ignore_error));
  });
}

void for_each_unit(const Binary& file, const UnitReader& read, std::span<const uint64_t> addresses) {
  if (debug_entries(file) == nullptr) return;
  const auto read_units = [&](llvm::DWARFContext& dwarf) {
    std::set<const llvm::DWARFUnit*> chosen;
    for (const uint64_t address : addresses) chosen.insert(dwarf.getCompileUnitForCodeAddress(address));
    for (const auto& unit : dwarf.compile_units()) {
      if (!addresses.empty() && !chosen.contains(unit.get())) continue;
      if (llvm::DWARFUnit* whole = whole_unit(file, *unit)) read(*whole, *unit);
    }
  };
  if (file.kind != FileKind::object || file.is_coff) {
    with_dwarf(file, read_units);
    return;
  }
  survives([&] { read_units(*RelocatedSections(file).open()); });
}

const Section* debug_entries(const Binary& file) {
  const Section* found =
      file.find_section([&](const Section& one) { return dwarf_name(file, one) == "debug_info"; });
  return found == nullptr || found->data.empty() ? nullptr : found;
}

}  // namespace accdoctor
