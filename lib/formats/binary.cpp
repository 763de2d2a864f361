#include "formats/binary.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/BinaryFormat/ELF.h>

namespace accdoctor {
namespace {

constexpr std::string_view kCxxPrefix = "_Z";

bool is_outlined(std::string_view section) {
  constexpr std::array<std::string_view, 7> kStarts{
      ".text.", ".rela.", ".group", ".rodata.", ".data.", ".bss.", ".gcc_except_table."};
  return none_of(kStarts, [&](std::string_view start) { return section.starts_with(start); });
}

}  // namespace

bool Symbol::is_hidden() const {
  const int visibility = other & 3;
  return visibility == llvm::ELF::STV_HIDDEN || visibility == llvm::ELF::STV_INTERNAL;
}

bool Symbol::is_data() const { return type == llvm::ELF::STT_OBJECT || type == llvm::ELF::STT_TLS || common; }

bool Symbol::is_entity() const {
  return !name.empty() && type != llvm::ELF::STT_FILE && type != llvm::ELF::STT_SECTION;
}

std::string Binary::name() const { return member.empty() ? path : path + "(" + member + ")"; }

const Section* Binary::section(std::string_view wanted) const {
  const auto is_it = [&](const Section& one) { return one.name == wanted; };
  if (is_outlined(wanted)) return find_section(is_it);
  const auto found = find_if(sections, is_it);
  return found == sections.end() ? nullptr : &*found;
}

const Section* Binary::find_section(llvm::function_ref<bool(const Section&)> passes) const {
  for (size_t place = 0; place < (outline ? outline->sections.size() : sections.size()); ++place) {
    const Section& one = sections[outline ? outline->sections[place] : place];
    if (passes(one)) return &one;
  }
  return nullptr;
}

bool Binary::defines(std::string_view symbol) const {
  return any_of(symbols, [&](const Symbol& s) { return s.is_definition() && s.name == symbol; });
}

bool Binary::imports(std::string_view patterns) const {
  // Nearly every name differs from each pattern's literal start.
  llvm::SmallVector<llvm::StringRef> starts;
  for (const llvm::StringRef pattern : llvm::split(patterns, ' '))
    starts.push_back(pattern.take_front(pattern.find_first_of("*?[\\")));
  const auto is_import = [&](const Symbol& s) {
    return s.is_reference() &&
           any_of(starts, [&](std::string_view start) { return s.name.starts_with(start); }) &&
           matches(patterns, s.name);
  };
  const auto may_be_cxx = [](std::string_view start) {
    return kCxxPrefix.starts_with(start.substr(0, kCxxPrefix.size()));
  };
  if (!outline || any_of(starts, may_be_cxx)) return any_of(symbols, is_import);
  return any_of(outline->references, [&](uint32_t place) { return is_import(symbols[place]); });
}

Files Binary::parts() const {
  if (kind != FileKind::archive) return {this};
  Files result;
  for (const Binary& part : members) result.push_back(&part);
  return result;
}

void draw_outline(Binary& object) {
  Outline& outline = object.outline.emplace();
  for (uint32_t place = 0; place < object.sections.size(); ++place) {
    if (is_outlined(object.sections[place].name)) outline.sections.push_back(place);
  }
  for (uint32_t place = 0; place < object.symbols.size(); ++place) {
    const Symbol& symbol = object.symbols[place];
    if (symbol.is_reference() && !symbol.name.starts_with(kCxxPrefix)) outline.references.push_back(place);
  }
}

std::string_view to_string(FileKind kind) {
  constexpr std::array kNames{"object", "archive", "shared",  "executable", "cubin",
                              "fatbin", "ptx",     "bitcode", "other"};
  return kNames.at(static_cast<size_t>(kind));
}

std::string_view to_string(Machine machine) {
  constexpr std::array kNames{"", "x86_64", "aarch64", "ppc64le", "cuda"};
  return kNames.at(static_cast<size_t>(machine));
}

Words names_of(const Files& files) {
  Words all;
  for (const Binary* file : files) all.push_back(file->name());
  Words names;
  append_unique(names, all);
  return names;
}

}  // namespace accdoctor
