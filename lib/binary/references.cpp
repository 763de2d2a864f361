#include "binary/references.h"

#include <algorithm>
#include <memory>

#include <llvm/BinaryFormat/ELF.h>
#include <llvm/DebugInfo/DWARF/DWARFContext.h>
#include <llvm/Object/ObjectFile.h>

#include "binary/elf.h"
#include "binary/expected.h"

namespace accdoctor {
namespace {

bool covers(const Symbol& symbol, const Relocation& relocation) {
  return symbol.section == relocation.section && relocation.offset >= symbol.value &&
         relocation.offset - symbol.value < symbol.size;
}

class LineTables {
 public:
  explicit LineTables(const Binary& file) {
    if (file.section(".debug_line") == nullptr) return;
    // Damaged debug information costs a line number, not the diagnosis.
    const auto ignore = [](llvm::Error error) { llvm::consumeError(std::move(error)); };
    object_ = unwrap(llvm::object::ObjectFile::createObjectFile({file.bytes, file.path}), file);
    dwarf_ = llvm::DWARFContext::create(*object_, llvm::DWARFContext::ProcessDebugRelocations::Process,
                                        nullptr, "", ignore, ignore);
  }

  void locate(const Relocation& relocation, Place& place) const {
    if (!dwarf_) return;
    const llvm::DILineInfo line = dwarf_->getLineInfoForAddress(
        {relocation.offset, relocation.section},
        llvm::DILineInfoSpecifier(llvm::DILineInfoSpecifier::FileLineInfoKind::RelativeFilePath));
    if (line.Line == 0) return;
    place.source = line.FileName;
    place.line = line.Line;
  }

 private:
  std::unique_ptr<llvm::object::ObjectFile> object_;
  std::unique_ptr<llvm::DWARFContext> dwarf_;
};

}  // namespace

std::map<std::string, std::vector<Place>> find_host_uses(const Binary& file,
                                                         const std::set<std::string>& names) {
  std::map<std::string, std::vector<Place>> uses;
  if (file.kind == FileKind::object) {
    const LineTables lines(file);
    for (const Relocation& relocation : read_relocations(file)) {
      const Symbol& target = file.symbols[relocation.symbol];
      if (target.defined || (file.sections[relocation.section].flags & llvm::ELF::SHF_ALLOC) == 0 ||
          !names.contains(std::string(target.name))) {
        continue;
      }
      const auto user = std::ranges::find_if(file.symbols, [&](const Symbol& s) {
        return s.type == llvm::ELF::STT_FUNC && covers(s, relocation);
      });
      Place place{.file = file.name(), .function = user == file.symbols.end() ? "" : std::string(user->name)};
      std::vector<Place>& places = uses[std::string(target.name)];
      if (std::ranges::find(places, place.function, &Place::function) != places.end()) continue;
      lines.locate(relocation, place);
      places.push_back(std::move(place));
    }
  }
  for (const std::string& name : names) uses.try_emplace(name, std::vector<Place>{{.file = file.name()}});
  return uses;
}

bool is_device_function_stub(const Binary& object, std::string_view name) {
  // The stub is a few instructions; a real function that ends in exit has more to do.
  constexpr uint64_t kLargestStub = 128;
  const auto stub = std::ranges::find(object.symbols, name, &Symbol::name);
  if (stub == object.symbols.end() || stub->size > kLargestStub ||
      object.section(".nvFatBinSegment") == nullptr) {
    return false;
  }
  bool exits = false;
  for (const Relocation& relocation : read_relocations(object)) {
    if (!covers(*stub, relocation)) continue;
    const std::string_view target = object.symbols[relocation.symbol].name;
    if (target != "exit" && target != ".TOC.") return false;
    exits = true;
  }
  return exits;
}

}  // namespace accdoctor
