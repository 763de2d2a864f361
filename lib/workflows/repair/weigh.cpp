#include "rules/rules.h"
#include "rules/text_diagnosis.h"
#include "support/system.h"
#include "workflows/repair/evidence.h"

namespace accdoctor {
namespace {

bool has_fault_at(const Report& report, Stage stage) {
  return any_of(report.findings,
                [&](const Finding& finding) { return is_fault(finding) && finding.fails_at == stage; });
}

/// A note on what the model could not see.
bool is_gap(const Finding& finding) {
  return finding.bearing == Bearing::doubt || finding.rule == &kNotChecked;
}

void sort_findings(Report& report) {
  sort_by_severity(report);
  report.complete = none_of(report.findings, is_gap);
}

}  // namespace

void weigh_success(Report& report, Report of_output) {
  const bool fails_to_load = has_fault_at(of_output, Stage::load);
  std::erase_if(report.findings, [&](const Finding& finding) {
    return is_gap(finding) || (finding.fails_at == Stage::link && !report.foresees_device_link) ||
           (finding.fails_at == Stage::load && !fails_to_load);
  });
  // The command's own findings come with a repair of it.
  const bool says_why_not = has_fault_at(report, Stage::load);
  const bool says_why_not_run = has_fault_at(report, Stage::run);
  for (Finding& finding : of_output.findings) {
    const bool is_known = contains(report.findings, finding.rule, &Finding::rule);
    bool is_told = !is_gap(finding) && is_known;
    if (finding.fails_at == Stage::load) is_told = says_why_not;
    if (finding.fails_at == Stage::run) is_told = says_why_not_run;
    if (!is_told) report.findings.push_back(std::move(finding));
  }
  report.may_fail = false;
  report.has_device_code |= of_output.has_device_code;
  report.witness = Witness::linker;
  sort_findings(report);
}

void weigh_refusal(Report& report, const Attempt& attempt, const std::string& output,
                   const Ignores& ignores) {
  const Evidence evidence(report);
  Symptoms open;
  bool explains_some = false;
  for (const Symptom& symptom : attempt.log.symptoms) {
    if (facts_of(symptom.kind).is_warning) continue;
    const bool is_explained = evidence.explains(symptom) || is_ignored(symptom, ignores);
    explains_some |= is_explained;
    if (!is_explained) open.push_back(&symptom);
  }
  report.may_fail = true;
  report.witness = Witness::linker;
  // That the link fails is settled.
  std::erase_if(report.findings, [](const Finding& finding) { return finding.bearing == Bearing::doubt; });
  Finding quoted =
      explain_refusal(attempt.source.empty() ? output : attempt.source, attempt.tool, attempt.complaint);
  const bool has_cause = attempt.source.empty() && any_of(report.findings, [&](const Finding& finding) {
                           return finding.fails_at == Stage::link && is_shown_fault(finding, ignores);
                         });
  if (has_cause) {
    // A tool stops at its first trouble, and often words a known one in an unknown way.
    quoted.severity = Severity::note;
    quoted.fails_at = Stage::none;
    if (!explains_some) report.findings.push_back(std::move(quoted));
    return;
  }
  for (Finding& finding : diagnose_text(attempt.log, open)) {
    if (!is_fault(finding)) continue;
    explains_some = true;
    finding.fails_at = Stage::link;
    finding.origin = {};
    finding.settled_by.clear();
    report.findings.push_back(std::move(finding));
  }
  if (!explains_some) report.findings.push_back(std::move(quoted));
  sort_by_severity(report);
}

void weigh_loader(Report& report, const Words& complaints, const Link& finished) {
  report.witness = Witness::loader;
  if (!complaints.empty()) {
    if (has_fault_at(report, Stage::load)) return;
    report.findings.push_back(explain_load_failure(finished.output, complaints.front()));
    report.findings.back().quoted = complaints;
    sort_findings(report);
    return;
  }
  // A library that needs the output by its name gets the old one, so the loader has not seen the new.
  const bool loads_old_output = any_of(finished.libraries, [&](const Binary* library) {
    return contains(library->dynamic.needed, file_name(finished.output));
  });
  // ldd brings a loader of its own.
  if (loads_old_output || !finished.missing_interpreter.empty()) return;
  std::erase_if(report.findings, [](const Finding& finding) { return finding.fails_at == Stage::load; });
}

}  // namespace accdoctor
