#include "workflows/probe/steps.h"

namespace accdoctor {
namespace {

/// The driver, too, has no code for a kernel that it names.
bool is_borne_out(const Finding& finding, const Prediction& seen) {
  return finding.rule->is_about_targets() && any_of(finding.symbols, [&](const FindingSymbol& kernel) {
           return contains(seen.missing_kernels, kernel.name);
         });
}

bool is_refuted(const Finding& finding, const Prediction& seen) {
  if (finding.fails_at == Stage::load) return seen.has_loaded;
  // A warning is about a library, whose kernels the run did without.
  if (finding.severity == Severity::warning && finding.rule->is_about_targets() &&
      finding.files.front() != seen.subject)
    return seen.ran_cleanly;
  if (finding.severity == Severity::warning && is_borne_out(finding, seen)) return seen.ran_cleanly;
  if (finding.rule->is_about_targets()) return seen.has_working_images;
  if (finding.rule->refuted_by == Observation::regions_run) return seen.ran_regions;
  return finding.rule->refuted_by == Observation::clean_run && seen.ran_cleanly;
}

bool explains(const Finding& predicted, const Finding& observed) {
  if (predicted.severity == Severity::note) return false;
  if (predicted.rule == observed.rule ||
      (predicted.fails_at == Stage::load && observed.fails_at == Stage::load))
    return true;
  if (observed.rule->is_about_targets())
    return predicted.rule->is_about_targets() || predicted.rule->leaves_gpu_no_image;
  if (contains(predicted.rule->answers_errors, observed.gpu_error)) return true;
  // A fallback with a fix of its own has a cause of its own.
  if (observed.rule == &kHostFallback) return predicted.rule == &kNoOffloadImage && observed.fixes.empty();
  return observed.rule == &kNoOffloadImage && predicted.rule->leaves_gpu_no_image;
}

bool is_predictable(const Finding& observed) {
  return observed.fails_at == Stage::load || observed.rule->is_about_targets() ||
         observed.rule == &kNoOffloadImage;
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
                      finding.rule->id, finding.files.front()));
    finding.severity = Severity::note;
    finding.fails_at = Stage::none;
    finding.details.insert(finding.details.begin(), "The probe did not confirm this.");
  }
}

Check judge(const Prediction& prediction, const std::string& command) {
  Words rules;
  const char* otherwise = prediction.findings.empty() ? "no fault" : "no error that the probe confirms";
  for (const Finding& finding : prediction.findings) {
    if (finding.severity == Severity::error) add_unique(rules, finding.rule->id);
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
    const bool was_predicted_for = contains(predictions, seen.files.front(), &Prediction::subject);
    if (was_predicted_for && is_predictable(seen))
      add_unique(
          report.disagreements,
          fmt::format("{} does not predict the {} of {}. It may lie in a file that is loaded while it runs.",
                      command, seen.rule->id, seen.files.front()));
    report.add(std::move(seen));
  }
  for (Prediction& prediction : predictions) {
    report.checks.push_back(judge(prediction, command));
    for (Finding& finding : prediction.findings) report.add(std::move(finding));
  }
}

}  // namespace accdoctor
