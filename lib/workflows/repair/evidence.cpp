#include "workflows/repair/evidence.h"

#include <algorithm>

#include "abi/symbol_name.h"
#include "rules/run_rules.h"
#include "support/system.h"

namespace accdoctor {
namespace {

std::string rule_of(const GpuError& error) {
  return error.code == 700 ? "missing-cuda-init" : explain_gpu_error("", error, "").rule;
}

}  // namespace

bool learn_from(const Log& log, Workspace& workspace) {
  bool misses_symbol = false;
  for (const Symptom& symptom : log.symptoms) {
    if (symptom.kind == Complaint::refused_word) workspace.refused_words[symptom.name] = symptom.other;
    if (symptom.kind != Complaint::undefined && symptom.kind != Complaint::library_not_named &&
        symptom.kind != Complaint::gcc_device_undefined)
      continue;
    workspace.missed_symbols.insert(comparable(symptom.name));
    misses_symbol |= symptom.kind != Complaint::gcc_device_undefined;
  }
  return misses_symbol;
}

Evidence::Evidence(const Report& report) {
  for (const Finding& finding : report.findings) {
    // nvlink warns of that one, and goes on.
    if (finding.severity == Severity::note && finding.rule != "arch-mismatch") continue;
    rules_.insert(finding.rule);
    changes_driver_ |= std::ranges::any_of(
        finding.fixes, [](const Fix& fix) { return fix.edit && !fix.edit->driver.empty(); });
    stops_link_ |= finding.fails_at == Stage::link;
    if (finding.rule == "library-not-found") on_libraries_ += finding.message + join(finding.details, " ");
    for (const FindingSymbol& symbol : finding.symbols) symbols_.insert(comparable(symbol.name));
    for (const std::string& file : finding.files) files_.insert(file_name(file));
  }
}

bool Evidence::concerns(const Symptom& symptom) const {
  return std::ranges::any_of(symptom.files,
                             [&](const std::string& file) { return files_.contains(file_name(file)); });
}

bool Evidence::explains(const Symptom& symptom) const {
  using enum Complaint;
  switch (symptom.kind) {
    case not_pic:
      return rules_.contains("not-pic");
    case refused_word:
      return rules_.contains("refused-option") || changes_driver_;
    case lto_mismatch:
      return rules_.contains("lto-mismatch");
    case arch_skipped:
      return rules_.contains("arch-mismatch");
    case newer_than_toolkit:
    case unsupported_arch:
      return rules_.contains("toolkit-mismatch");
    case no_library:
    case no_needed_library:
    case no_library_at_load:
    case not_found_by_ldd:
    case other_processor:
    case no_version:
      return on_libraries_.find(symptom.name) != std::string::npos;
    case step_failed:
      return stops_link_;
    case gpu_error:
      return rules_.contains(rule_of(symptom.error));
    default:
      return symbols_.contains(comparable(symptom.name));
  }
}

}  // namespace accdoctor
