#include "output/baseline.h"

#include <algorithm>
#include <set>

#include <llvm/ADT/StringRef.h>
#include <nlohmann/json.hpp>

#include "output/identity.h"
#include "support/error.h"
#include "support/reading.h"
#include "support/system.h"

namespace accdoctor {
namespace {

Finding read_finding(const nlohmann::json& entry, const std::string& root) {
  Finding finding{.rule = entry.at("rule"),
                  .message = entry.at("message"),
                  .files = {entry.at("files").at(0).get<std::string>()}};
  for (const Severity severity : {Severity::note, Severity::warning}) {
    if (entry.at("severity") == to_string(severity)) finding.severity = severity;
  }
  for (const nlohmann::json& symbol : entry.at("symbols"))
    finding.symbols.push_back({.name = symbol.at("name")});
  finding.message.erase(0, finding.files.front().size() + 2);
  // A report may be older than that field.
  finding.fingerprint = entry.contains("fingerprint") ? entry.at("fingerprint").get<std::string>()
                                                      : fingerprint_of(finding, root);
  return finding;
}

/// A fault that has lost some of its symbols is still the known one; one that has gained any is new.
bool covers(const Finding& known, const Finding& finding) {
  if (finding.severity > known.severity ||
      !known.fingerprint.starts_with(finding.fingerprint.substr(0, kHalfOfFingerprint)))
    return false;
  if (finding.symbols.empty()) return known.fingerprint == finding.fingerprint;
  std::set<std::string> symbols;
  for (const FindingSymbol& symbol : known.symbols) symbols.insert(stable_symbol(symbol.name));
  return std::ranges::all_of(finding.symbols, [&](const FindingSymbol& symbol) {
    return symbols.contains(stable_symbol(symbol.name));
  });
}

}  // namespace

Baseline::Baseline(const std::string& path) {
  if (is_irregular(path)) throw InputError(path, "not a regular file");
  const std::string text = read_file(path);
  try {
    nlohmann::json document;
    within_memory(path, [&] { document = nlohmann::json::parse(text); });
    if (document.at("schema") != 1) throw InputError(path, "a report of another schema than 1");
    const std::string root = repository_root();
    for (const nlohmann::json& entry : document.at("findings").get_ref<const nlohmann::json::array_t&>())
      known_.push_back(read_finding(entry, root));
  } catch (const nlohmann::json::exception& error) {
    throw InputError(path, "not a JSON report of accdoctor check: " +
                               std::string(llvm::StringRef(error.what()).split(' ').second));
  }
}

void Baseline::accept_known(Report& report) const {
  std::erase_if(report.findings, [&](const Finding& finding) {
    // A note says what was not checked, which no baseline makes good.
    const bool is_known =
        finding.severity != Severity::note &&
        std::ranges::any_of(known_, [&](const Finding& known) { return covers(known, finding); });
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
                             .message = finding.quoted.empty() ? finding.message : "fails",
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
