#include "binary/references.h"

#include <algorithm>
#include <optional>

#include <llvm/BinaryFormat/ELF.h>

#include "binary/debug_info.h"
#include "binary/elf.h"

namespace accdoctor {
namespace {

bool covers(const Symbol& symbol, const Relocation& relocation) {
  return symbol.section == relocation.section && relocation.offset >= symbol.value &&
         relocation.offset - symbol.value < symbol.size;
}

class LineTables {
 public:
  explicit LineTables(const Binary& file) {
    if (file.section(".debug_line") != nullptr) info_.emplace(file);
  }

  void locate(const Relocation& relocation, Place& place) const {
    if (!info_) return;
    const llvm::DILineInfo line = info_->dwarf().getLineInfoForAddress(
        {relocation.offset, relocation.section},
        llvm::DILineInfoSpecifier(llvm::DILineInfoSpecifier::FileLineInfoKind::RelativeFilePath));
    if (line.Line == 0) return;
    place.source = line.FileName;
    place.line = line.Line;
  }

 private:
  std::optional<DebugInfo> info_;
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

std::set<std::string_view> device_function_stubs(const Binary& object) {
  // A stub is a few instructions; a real function that ends in exit has more to do.
  constexpr uint64_t kLargestStub = 128;
  if (object.kind != FileKind::object || object.section(".nvFatBinSegment") == nullptr) return {};
  std::multimap<std::pair<uint32_t, uint64_t>, std::string_view> targets;
  for (const Relocation& relocation : read_relocations(object)) {
    const std::string_view target = object.symbols[relocation.symbol].name;
    if (target != ".TOC.") targets.emplace(std::pair(relocation.section, relocation.offset), target);
  }
  std::set<std::string_view> stubs;
  for (const Symbol& symbol : object.symbols) {
    if (!symbol.defined || symbol.size > kLargestStub) continue;
    const auto first = targets.lower_bound({symbol.section, symbol.value});
    const auto last =
        targets.lower_bound({symbol.section, std::max(symbol.value, symbol.value + symbol.size)});
    if (first != last && std::all_of(first, last, [](const auto& use) { return use.second == "exit"; }))
      stubs.insert(symbol.name);
  }
  return stubs;
}

}  // namespace accdoctor
