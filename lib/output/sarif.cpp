#include <llvm/ADT/StringExtras.h>

#include "output/ci.h"
#include "output/json_parts.h"
#include "output/text.h"

namespace accdoctor {
namespace {

OrderedJson text_json(std::string_view text) { return {{"text", text}}; }

/// Braces would be placeholders, and brackets a link.
std::string as_sarif_message(std::string text) {
  for (const auto& [mark, escaped] :
       {std::pair("{", "{{"), std::pair("}", "}}"), std::pair("[", "\\["), std::pair("]", "\\]")})
    text = replaced(text, mark, escaped);
  return text;
}

std::string as_uri(const std::string& path) {
  std::string uri;
  for (const char c : path)
    uri += llvm::isAlnum(c) || llvm::StringRef("-._~/").contains(c)
               ? std::string(1, c)
               : "%" + llvm::toHex(llvm::StringRef(&c, 1));
  return uri;
}

OrderedJson rule_json(const RulePage& page) {
  constexpr size_t kLongestDescription = 1024;
  const std::string text = page.without_example();
  const llvm::StringRef body = llvm::StringRef(text).split("\n\n").second.split("\n\n#").first;
  const auto braced = [](std::string_view part) { return replaced(replaced(part, "{", "{{"), "}", "}}"); };
  return {{"id", page.rule},
          {"shortDescription", text_json(braced(page.summary()))},
          {"fullDescription", text_json(braced(body.size() < kLongestDescription - 64 ? std::string_view(body)
                                                                                      : page.summary()))},
          {"help", {{"text", braced(text)}, {"markdown", braced(text)}}}};
}

OrderedJson result_json(const Finding& finding) {
  const OrderedJson region{
      {"startLine", finding.line}, {"startColumn", 1}, {"endLine", finding.line}, {"endColumn", 2}};
  const OrderedJson place{
      {"physicalLocation", {{"artifactLocation", {{"uri", as_uri(finding.path)}}}, {"region", region}}}};
  return {{"ruleId", finding.rule->id},
          {"ruleIndex", &rule_page(std::string(finding.rule->id)) - rule_pages().data()},
          {"level", to_string(finding.severity)},
          {"message", text_json(as_sarif_message(headline(finding) + ".\n" + explanation(finding)))},
          {"locations", OrderedJson::array({place})},
          {"partialFingerprints", {{"primaryLocationLineHash", finding.fingerprint}}}};
}

}  // namespace

std::string to_sarif(const Report& report, std::string_view version) {
  // GitHub refuses a run with more, and the worst come first.
  constexpr size_t kMostResults = 25'000;
  const OrderedJson driver{
      {"name", "accdoctor"}, {"version", version}, {"rules", list_of(rule_pages(), rule_json)}};
  const OrderedJson run{
      {"tool", {{"driver", driver}}},
      {"properties",
       {{"verdict", to_string(verdict_of(report))},
        {"witness", to_string(report.witness)},
        {"summary", summary_of(report)}}},
      {"results", list_of(std::span(report.findings).first(std::min(report.findings.size(), kMostResults)),
                          result_json)}};
  return finish({{"$schema", "https://json.schemastore.org/sarif-2.1.0.json"},
                 {"version", "2.1.0"},
                 {"runs", OrderedJson::array({run})}});
}

}  // namespace accdoctor
