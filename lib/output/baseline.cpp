#include "output/baseline.h"

#include <nlohmann/json.hpp>

#include "output/identity.h"
#include "support/error.h"
#include "support/json_document.h"
#include "support/reading.h"
#include "support/system.h"

namespace accdoctor {
namespace {

Baseline::Known read_finding(const nlohmann::json& entry, bool has_facts) {
  Baseline::Known known{.fingerprint = entry.at("fingerprint")};
  if (!has_facts && entry.at("symbols").empty()) known.old_message = stable_words(entry.at("message"));
  for (const Severity severity : {Severity::note, Severity::warning}) {
    if (entry.at("severity") == to_string(severity)) known.severity = severity;
  }
  for (const nlohmann::json& symbol : entry.at("symbols"))
    known.symbols.insert(stable_symbol(symbol.at("name")));
  return known;
}

/// A fault that has lost some of its symbols is still the known one; one that has gained any is new.
bool covers(const Baseline::Known& known, const Finding& finding) {
  if (finding.severity > known.severity ||
      !known.fingerprint.starts_with(finding.fingerprint.substr(0, kHalfOfFingerprint)))
    return false;
  if (!finding.symbols.empty())
    return all_of(finding.symbols, [&](const FindingSymbol& symbol) {
      return known.symbols.contains(stable_symbol(symbol.name));
    });
  // Those of 0.1.0, whose reports have no verdict, stand for the whole sentence, which has the facts in it.
  return known.fingerprint == finding.fingerprint ||
         (!known.old_message.empty() && all_of(stable_facts(finding), [&](const std::string& word) {
           return contains(known.old_message, word);
         }));
}

}  // namespace

Baseline::Baseline(const std::string& path) {
  if (is_irregular(path)) throw InputError(path, "not a regular file");
  const std::string text = read_file(path);
  try {
    JsonDocument owner;
    within_memory(path, [&] { owner.parse(text); });
    const nlohmann::json& document = owner.root();
    if (document.at("schema") != 1) throw InputError(path, "a report of another schema than 1");
    for (const nlohmann::json& entry : document.at("findings").get_ref<const nlohmann::json::array_t&>())
      known_.push_back(read_finding(entry, document.contains("verdict")));
  } catch (const nlohmann::json::exception& error) {
    throw InputError(path, "not a JSON report of accdoctor check: " +
                               std::string(llvm::StringRef(error.what()).split(' ').second));
  }
  for (size_t place = 0; place < known_.size(); ++place) {
    const Known& known = known_[place];
    const std::string subject = known.fingerprint.substr(0, kHalfOfFingerprint);
    by_fingerprint_[known.fingerprint].push_back(place);
    if (!known.old_message.empty()) old_by_subject_[subject].push_back(place);
    for (const std::string& symbol : known.symbols) by_symbol_[{subject, symbol}].push_back(place);
  }
}

bool Baseline::knows(const Finding& finding) const {
  const auto is_under = [&](const auto& index, const auto& key) {
    const auto places = index.find(key);
    return places != index.end() &&
           any_of(places->second, [&](size_t place) { return covers(known_[place], finding); });
  };
  const std::string subject = finding.fingerprint.substr(0, kHalfOfFingerprint);
  if (!finding.symbols.empty())
    return is_under(by_symbol_, std::pair(subject, stable_symbol(finding.symbols.front().name)));
  return is_under(by_fingerprint_, finding.fingerprint) || is_under(old_by_subject_, subject);
}

void Baseline::accept_known(Report& report) const {
  std::erase_if(report.findings, [&](const Finding& finding) {
    // A note says what was not checked, which no baseline makes good.
    const bool is_known = finding.severity != Severity::note && knows(finding);
    report.accepted += is_known ? 1 : 0;
    return is_known;
  });
}

Report for_baseline(const Report& report) {
  Report kept{.complete = report.complete, .witness = report.witness, .linker = report.linker};
  for (const Finding& finding : report.findings) {
    if (!is_fault(finding)) continue;
    kept.findings.push_back({.rule = finding.rule,
                             .severity = finding.severity,
                             .fails_at = finding.fails_at,
                             .message = finding.quoted.empty() ? finding.message : says("fails"),
                             .files = finding.files,
                             .symbols = finding.symbols,
                             .origin = finding.origin,
                             .fingerprint = finding.fingerprint,
                             .path = finding.path,
                             .line = finding.line});
  }
  return kept;
}

}  // namespace accdoctor
