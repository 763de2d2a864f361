#include "binary/inspection.h"

#include "support/lists.h"

namespace accdoctor {
namespace {

void add_part(Inspection& result, const Binary& part) {
  const std::string where = part.member.empty() ? "" : part.member + ": ";
  if (part.kind == FileKind::bitcode)
    result.notes.push_back(where + "LLVM bitcode, whose symbols are not read");
  const std::vector<Image> images = find_images(part);
  result.rdc |= has_rdc(part);
  result.device_linked = result.device_linked || has_final_image(part, images);
  for (const Image& image : images) {
    ImageFacts& facts = result.images.emplace_back(ImageFacts{.image = image, .member = part.member});
    if (image.format == ImageFormat::lto)
      add_unique(result.notes, where + arch_name(image) + " is LTO IR, whose symbols cannot be read");
    if (!result.has_symbols) continue;
    facts.symbols = read_device_code(part, image).value_or(DeviceCode{}).symbols;
    for (DeviceSymbol& symbol : facts.symbols) symbol.uses = std::vector<DeviceUse>();
  }
  if (!result.has_symbols || part.machine == Machine::cuda) return;
  for (const Symbol& symbol : part.symbols) {
    if (symbol.is_entity()) result.symbols.push_back({symbol, part.member});
  }
}

}  // namespace

Inspection inspect(const Binary& file, bool with_symbols) {
  Inspection result{.file = &file, .producer = identify_producer_fully(file), .has_symbols = with_symbols};
  for (const Binary* part : file.parts()) add_part(result, *part);
  return result;
}

}  // namespace accdoctor
