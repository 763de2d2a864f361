#pragma once

#include <vector>

#include "findings/finding.h"
#include "logs/log.h"

namespace accdoctor {

using Symptoms = std::vector<const Symptom*>;

/// What the words of these symptoms show, without any file.
std::vector<Finding> diagnose_text(const Log& log, Symptoms symptoms);

/// The state that the rules for text share. As in Diagnosis, a rule takes the symptoms that it explains.
struct TextDiagnosis {
  const Log& log;
  Symptoms open;
  std::vector<Finding> findings;

  /// Takes those of one kind, in a group for each step.
  std::vector<Symptoms> take_steps(Complaint kind);
  /// Adds a finding with the files, the symbols and the place of these symptoms.
  Finding& add(std::string rule, const Symptoms& symptoms);
  /// The link that the log shows for a symptom; empty if there is none.
  [[nodiscard]] Words command_of(const Symptom& symptom) const;
  /// What to run on the files to settle a symptom.
  [[nodiscard]] std::string how_to_settle(const Symptom& symptom) const;
};

/// A fault that its complaint alone settles. The texts may have {symbols}, {names}, {other} and
/// {other_files}.
struct PlainFault {
  Complaint kind;
  std::string_view rule;
  std::string_view message;
  std::string_view detail;
  FixKind fix_kind;
  std::string_view fix;
  Severity severity = Severity::error;
};

void add_plain_findings(TextDiagnosis& diagnosis, const PlainFault& fault);
void advise(Finding& finding, FixKind kind, std::string description, std::string snippet = "");
/// The distinct names.
Words names_of(const Symptoms& symptoms);

// Each has a file of its name.
void libraries_in_text(TextDiagnosis& diagnosis);
void runtimes_in_text(TextDiagnosis& diagnosis);
void host_symbols_in_text(TextDiagnosis& diagnosis);
void device_link_in_text(TextDiagnosis& diagnosis);
void compilation_in_text(TextDiagnosis& diagnosis);
void gpu_errors_in_text(TextDiagnosis& diagnosis);

}  // namespace accdoctor
