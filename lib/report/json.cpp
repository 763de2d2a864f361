#include "report/json.h"

#include <array>

#include <nlohmann/json.hpp>

#include "names/symbol_name.h"

namespace accdoctor {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kSchema = 1;

std::string finish(const Json& document) {
  return document.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

Json text_or_null(std::string_view text) { return text.empty() ? Json() : Json(text); }

const char* name_of(Binding binding) {
  return std::array{"local", "global", "weak"}.at(static_cast<size_t>(binding));
}

template <class Range, class Convert>
Json array_of(const Range& items, const Convert& convert) {
  Json array = Json::array();
  for (const auto& item : items) array.push_back(convert(item));
  return array;
}

Json place_json(const Place& place) {
  return {{"file", place.file},
          {"function", text_or_null(place.function)},
          {"source", text_or_null(place.source)},
          {"line", place.line == 0 ? Json() : Json(place.line)}};
}

Json symbol_json(const FindingSymbol& symbol) {
  return {{"name", symbol.name},
          {"demangled", demangle(symbol.name)},
          {"side", symbol.on_device ? "device" : "host"},
          {"referenced_by", array_of(symbol.referenced_by, place_json)}};
}

Json fix_json(const Fix& fix) {
  return {{"kind", to_string(fix.kind)},
          {"description", fix.description},
          {"confidence", to_string(fix.confidence)},
          {"commands", fix.commands},
          {"snippet", text_or_null(fix.snippet)}};
}

Json finding_json(const Finding& finding) {
  return {{"rule", finding.rule},
          {"severity", to_string(finding.severity)},
          {"message", finding.files.front() + ": " + finding.message},
          {"details", finding.details},
          {"fails_at", text_or_null(to_string(finding.fails_at))},
          {"files", finding.files},
          {"symbols", array_of(finding.symbols, symbol_json)},
          {"fixes", array_of(finding.fixes, fix_json)}};
}

Json host_symbol_json(const HostSymbolFacts& facts) {
  Json entry{{"name", facts.symbol.name},
             {"defined", facts.symbol.defined},
             {"binding", name_of(facts.symbol.binding)}};
  if (!facts.member.empty()) entry["member"] = facts.member;
  return entry;
}

Json device_symbol_json(const DeviceSymbol& symbol) {
  return {{"name", symbol.name},
          {"kind", to_string(symbol.kind)},
          {"defined", symbol.defined},
          {"binding", name_of(symbol.binding)}};
}

Json file_json(const Inspection& facts) {
  const Binary& file = *facts.file;
  const auto image_json = [&](const ImageFacts& entry) {
    Json image{{"format", to_string(entry.image.format)},
               {"arch", arch_name(entry.image)},
               {"section", text_or_null(entry.image.section)},
               {"compression", to_string(entry.image.compression)},
               {"readable", entry.image.format != ImageFormat::lto},
               {"taken_by", array_of(entry.chosen_by, [](Arch gpu) { return to_string(gpu); })}};
    if (!entry.member.empty()) image["member"] = entry.member;
    if (facts.has_symbols) image["symbols"] = array_of(entry.symbols, device_symbol_json);
    return image;
  };
  Json result{{"path", file.path},
              {"kind", to_string(file.kind)},
              {"machine", text_or_null(to_string(file.machine))},
              {"producer",
               {{"family", to_string(facts.producer.family)},
                {"version", facts.producer.version ? Json(to_string(*facts.producer.version)) : Json()}}},
              {"rdc", facts.rdc},
              {"device_linked", facts.device_linked},
              {"soname", text_or_null(file.dynamic.soname)},
              {"needed", file.dynamic.needed},
              {"rpath", file.dynamic.rpath},
              {"runpath", file.dynamic.runpath},
              {"members", array_of(file.members, [](const Binary& member) { return member.member; })},
              {"notes", facts.notes}};
  if (facts.has_symbols) result["symbols"] = array_of(facts.symbols, host_symbol_json);
  result["images"] = array_of(facts.images, image_json);
  return result;
}

}  // namespace

std::string to_json(const Report& report) {
  return finish({{"schema", kSchema},
                 {"complete", report.complete},
                 {"findings", array_of(report.findings, finding_json)},
                 {"link_commands", report.link_commands}});
}

std::string to_json(const std::vector<Inspection>& files) {
  return finish({{"schema", kSchema}, {"files", array_of(files, file_json)}});
}

std::string to_json(const InputError& error) {
  return finish(
      {{"schema", kSchema}, {"error", {{"message", error.what()}, {"file", text_or_null(error.file())}}}});
}

}  // namespace accdoctor
