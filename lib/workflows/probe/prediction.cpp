#include "workflows/probe/prediction.h"

#include <algorithm>

#include <fmt/format.h>

#include "support/lists.h"

namespace accdoctor {
namespace {

constexpr std::string_view kCodeRules = "no-code-for-gpu ptx-too-new arch-mismatch";
constexpr std::string_view kUnlinkedRules = "missing-device-link rdc-in-shared-object no-offload-image";

/// The driver, too, has no code for a kernel that it names.
bool is_borne_out(const Finding& finding, const Prediction& seen) {
  return matches(kCodeRules, finding.rule) &&
         std::ranges::any_of(finding.symbols, [&](const FindingSymbol& kernel) {
           return contains(seen.missing_kernels, kernel.name);
         });
}

bool is_refuted(const Finding& finding, const Prediction& seen) {
  if (finding.fails_at == Stage::load) return seen.has_loaded;
  // A warning is about a library, whose kernels the run did without.
  if (finding.severity == Severity::warning && matches(kCodeRules, finding.rule) &&
      finding.files.front() != seen.subject)
    return seen.ran_cleanly;
  if (finding.severity == Severity::warning && is_borne_out(finding, seen)) return seen.ran_cleanly;
  if (matches(kCodeRules, finding.rule)) return seen.has_working_images;
  if (finding.rule == "toolkit-mismatch" ||
      (finding.rule == "library-not-found" && finding.fails_at == Stage::run))
    return seen.ran_cleanly;
  if (finding.rule == "no-offload-image") return seen.ran_regions;
  return finding.rule == "mixed-runtimes" && seen.ran_cleanly;
}

bool explains(const Finding& predicted, const Finding& observed) {
  if (predicted.severity == Severity::note) return false;
  if (predicted.rule == observed.rule ||
      (predicted.fails_at == Stage::load && observed.fails_at == Stage::load))
    return true;
  if (matches(kCodeRules, observed.rule))
    return matches(kCodeRules, predicted.rule) || matches(kUnlinkedRules, predicted.rule);
  // The driver has further words for PTX that is for a later GPU.
  if (matches(kCodeRules, predicted.rule) && matches("*error?200* *error?218*", observed.message))
    return true;
  if (predicted.rule == "toolkit-mismatch" && matches("*error?35*", observed.message)) return true;
  // A fallback with a fix of its own has a cause of its own.
  if (observed.rule == "host-fallback") return predicted.rule == "no-offload-image" && observed.fixes.empty();
  if (observed.rule == "no-offload-image") return matches(kUnlinkedRules, predicted.rule);
  return predicted.rule == "missing-cuda-init" && observed.message.find("error 700") != std::string::npos;
}

bool is_predictable(const Finding& observed) {
  return observed.fails_at == Stage::load || matches(kCodeRules, observed.rule) ||
         observed.rule == "no-offload-image";
}

void withdraw_refuted(Prediction& prediction, const std::string& command, ProbeReport& report) {
  for (Finding& finding : prediction.findings) {
    if (finding.severity == Severity::note) continue;
    if (!is_refuted(finding, prediction)) {
      if (is_borne_out(finding, prediction)) finding.severity = Severity::error;
      continue;
    }
    if (finding.severity == Severity::error)
      report.disagreements.push_back(
          fmt::format("{} predicts {} for {}, but that does not happen on this machine.", command,
                      finding.rule, finding.files.front()));
    finding.severity = Severity::note;
    finding.fails_at = Stage::none;
    finding.details.insert(finding.details.begin(), "The probe did not bear this out.");
  }
}

Check judge(const Prediction& prediction, const std::string& command) {
  Words rules;
  const char* otherwise = prediction.findings.empty() ? "no fault" : "no error that the probe bears out";
  for (const Finding& finding : prediction.findings) {
    if (finding.severity == Severity::error) add_unique(rules, finding.rule);
  }
  return {"static", rules.empty() ? Status::pass : Status::fail, prediction.subject,
          fmt::format("{} finds {}", command, rules.empty() ? otherwise : listing(rules))};
}

}  // namespace

void reconcile(std::vector<Prediction> predictions, std::vector<Finding> observed, const std::string& options,
               ProbeReport& report) {
  const std::string command = "check" + options;
  for (Prediction& prediction : predictions) withdraw_refuted(prediction, command, report);
  for (Finding& seen : observed) {
    bool is_explained = false;
    for (Prediction& prediction : predictions) {
      for (Finding& finding : prediction.findings) {
        if (!explains(finding, seen)) continue;
        is_explained = true;
        finding.severity = Severity::error;
      }
    }
    if (is_explained) continue;
    const bool was_predicted_for =
        std::ranges::find(predictions, seen.files.front(), &Prediction::subject) != predictions.end();
    if (was_predicted_for && is_predictable(seen))
      add_unique(
          report.disagreements,
          fmt::format("{} does not predict the {} of {}. It may lie in a file that is loaded while it runs.",
                      command, seen.rule, seen.files.front()));
    report.add(std::move(seen));
  }
  for (Prediction& prediction : predictions) {
    report.checks.push_back(judge(prediction, command));
    for (Finding& finding : prediction.findings) report.add(std::move(finding));
  }
}

}  // namespace accdoctor
