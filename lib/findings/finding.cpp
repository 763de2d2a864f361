#include "findings/finding.h"

namespace accdoctor {

bool is_fault(const Finding& finding) { return finding.severity != Severity::note; }

bool has_fault(const Report& report) { return any_of(report.findings, is_fault); }

const Finding* first_doubt(const Report& report) {
  const auto found = std::ranges::find(report.findings, Bearing::doubt, &Finding::bearing);
  return found == report.findings.end() ? nullptr : &*found;
}

Verdict verdict_of(const Report& report) {
  if (has_fault(report)) return Verdict::broken;
  return first_doubt(report) == nullptr ? Verdict::sound : Verdict::undecided;
}

std::string_view to_string(Verdict verdict) {
  return std::array{"sound", "broken", "undecided"}.at(static_cast<size_t>(verdict));
}

std::string_view to_string(Witness witness) {
  return std::array{"text", "model", "linker", "loader", "gpu"}.at(static_cast<size_t>(witness));
}

std::string without_member(const std::string& file) {
  return file.ends_with(')') ? file.substr(0, file.rfind('(')) : file;
}

std::string_view to_string(Severity severity) {
  return std::array{"note", "warning", "error"}.at(static_cast<size_t>(severity));
}

std::string_view to_string(Stage stage) {
  return std::array{"", "link", "load", "run"}.at(static_cast<size_t>(stage));
}

std::string_view to_string(FixKind kind) {
  return std::array{"link", "compile", "source", "environment"}.at(static_cast<size_t>(kind));
}

std::string_view to_string(Confidence confidence) {
  return std::array{"documented", "derived", "verified"}.at(static_cast<size_t>(confidence));
}

void sort_by_severity(Report& report) {
  std::ranges::stable_sort(report.findings, std::greater{}, &Finding::severity);
}

void propose(Finding& finding, FixKind kind, std::string description, std::string snippet) {
  finding.fixes.push_back({kind, std::move(description), Confidence::derived, std::move(snippet)});
}

void advise(Finding& finding, FixKind kind, std::string description, std::string snippet) {
  finding.fixes.push_back({kind, std::move(description), Confidence::documented, std::move(snippet)});
}

}  // namespace accdoctor
