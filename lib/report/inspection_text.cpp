#include <algorithm>
#include <array>
#include <map>

#include <fmt/format.h>

#include "report/text.h"

namespace accdoctor {
namespace {

std::string headline(const Inspection& facts) {
  const Binary& file = *facts.file;
  std::string text = file.kind == FileKind::shared ? "shared object" : std::string(to_string(file.kind));
  if (file.kind == FileKind::archive) text += " of " + counted(file.members.size(), "member");
  if (file.machine != Machine::none && file.machine != Machine::cuda)
    text += fmt::format(", {}", to_string(file.machine));
  if (facts.producer.family != Family::unknown)
    text += fmt::format(", built by {}", to_string(facts.producer.family));
  if (facts.producer.version) text += " " + to_string(*facts.producer.version);
  return text;
}

std::string device_summary(const Inspection& facts) {
  if (facts.images.empty()) return "none";
  if (facts.rdc)
    return facts.device_linked ? "relocatable, with a final image" : "relocatable, not device-linked";
  return facts.device_linked ? "final" : "not yet machine code";
}

std::string image_title(const ImageFacts& facts) {
  const Image& image = facts.image;
  std::string text = fmt::format("{} {}", to_string(image.format), arch_name(image));
  if (!image.section.empty()) text += fmt::format(" in {}", image.section);
  if (image.compression != Compression::none) text += fmt::format(", {}", to_string(image.compression));
  for (const Arch gpu : facts.chosen_by) text += fmt::format(", taken by {}", to_string(gpu));
  return text;
}

std::string state(bool defined, Binding binding) {
  return defined ? std::array{"local", "defined", "weak"}.at(static_cast<size_t>(binding)) : "undefined";
}

void list_images(const Inspection& facts, Words& lines) {
  Words titles;
  std::map<std::string, size_t> counts;
  for (const ImageFacts& image : facts.images) {
    if (counts[image_title(image)]++ == 0) titles.push_back(image_title(image));
  }
  for (const std::string& title : titles)
    lines.push_back("  " + title + (counts[title] > 1 ? fmt::format(" ({} images)", counts[title]) : ""));
}

void list_symbols(const Inspection& facts, Words& lines) {
  for (const ImageFacts& image : facts.images) {
    lines.push_back("  " + image_title(image) + (image.member.empty() ? "" : ", of " + image.member));
    for (const DeviceSymbol& symbol : image.symbols) {
      lines.push_back(fmt::format("    {:<9} {:<8} {}", state(symbol.defined, symbol.binding),
                                  to_string(symbol.kind), with_demangled(symbol.name)));
    }
  }
  std::optional<std::string> member;
  for (const HostSymbolFacts& entry : facts.symbols) {
    if (member != entry.member)
      lines.push_back(entry.member.empty() ? "host symbols:" : "host symbols of " + entry.member + ":");
    member = entry.member;
    lines.push_back(fmt::format("    {:<9} {}", state(entry.symbol.defined, entry.symbol.binding),
                                with_demangled(std::string(entry.symbol.name))));
  }
}

}  // namespace

std::string to_text(const std::vector<Inspection>& files, TextStyle style) {
  std::string out;
  for (const Inspection& facts : files) {
    const DynamicFacts& dynamic = facts.file->dynamic;
    Words lines;
    if (!dynamic.soname.empty()) lines.push_back("soname: " + dynamic.soname);
    if (!dynamic.needed.empty()) lines.push_back("needs: " + join(dynamic.needed, " "));
    if (!dynamic.rpath.empty()) lines.push_back("rpath: " + join(dynamic.rpath, ":"));
    if (!dynamic.runpath.empty()) lines.push_back("runpath: " + join(dynamic.runpath, ":"));
    lines.push_back("device code: " + device_summary(facts));
    (facts.has_symbols ? list_symbols : list_images)(facts, lines);
    for (const std::string& note : facts.notes) lines.push_back("note: " + note);
    out += fmt::format("{}{} {}\n", out.empty() ? "" : "\n", styled(facts.file->path + ":", kBold, style),
                       headline(facts));
    for (const std::string& line : lines) out += "  " + printable(line) + "\n";
  }
  return out;
}

}  // namespace accdoctor
