#include "rules/log/text_rules.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include <fmt/format.h>

#include "rules/diagnosis.h"
#include "support/lists.h"
#include "support/system.h"

namespace accdoctor {
namespace {

using enum Complaint;

constexpr std::array kOfHostSymbols{
    undefined, undefined_at_load,     hidden,          hidden_from_library, library_not_named,
    duplicate, thread_local_mismatch, no_module_entry, not_exported};
constexpr std::array kOfDeviceSymbols{device_undefined,     device_duplicate,   device_mismatch,
                                      gcc_device_undefined, extern_without_rdc, no_routine};

Stage stage_of(Complaint kind) {
  if (contains(std::array{undefined_at_load, no_library_at_load, not_found_by_ldd, other_processor,
                          no_version, no_module_entry},
               kind))
    return Stage::load;
  return kind >= unsupported_arch ? Stage::none : Stage::link;
}

/// The source, or the target that the build tool then says has failed, or else the log.
std::string subject_without_file(const Log& log, const Symptom& symptom) {
  if (!symptom.source.empty()) return symptom.source;
  if (!symptom.subject.empty()) return symptom.subject;
  const auto failure = std::ranges::find_if(log.failures, [&](const Symptom& one) {
    return one.kind == edge_failed
               ? one.step + 1 == symptom.step
               : one.kind == target_failed && one.step >= symptom.step && one.step <= symptom.step + 1;
  });
  return failure == log.failures.end() || failure->name.find(' ') != std::string::npos ? log.name
                                                                                       : failure->name;
}

}  // namespace

std::vector<Finding> diagnose_text(const Log& log, Symptoms symptoms) {
  TextDiagnosis diagnosis{log, std::move(symptoms)};
  // A library that is not found explains its symbols, and a runtime its own, before any vaguer rule.
  for (const auto rule : {libraries_in_text, device_link_in_text, runtimes_in_text, host_symbols_in_text,
                          compilation_in_text, gpu_errors_in_text})
    rule(diagnosis);
  std::ranges::stable_sort(diagnosis.findings, {},
                           [](const Finding& finding) { return finding.origin.log_line; });
  return std::move(diagnosis.findings);
}

std::vector<Symptoms> TextDiagnosis::take_steps(Complaint kind) {
  std::vector<Symptoms> steps;
  std::erase_if(open, [&](const Symptom* symptom) {
    if (symptom->kind != kind) return false;
    if (steps.empty() || steps.back().front()->step != symptom->step) steps.emplace_back();
    steps.back().push_back(symptom);
    return true;
  });
  return steps;
}

Finding& TextDiagnosis::add(std::string rule, const Symptoms& symptoms) {
  const Symptom& first = *symptoms.front();
  Finding finding{.rule = std::move(rule),
                  .fails_at = stage_of(first.kind),
                  .origin = {.log = log.name, .log_line = first.line, .from_text = true}};
  std::map<std::string, size_t> known;
  std::set<std::string> files;
  for (const Symptom* symptom : symptoms) {
    std::ranges::copy_if(symptom->files, std::back_inserter(finding.files),
                         [&](const std::string& file) { return files.insert(file).second; });
    const bool on_device = contains(kOfDeviceSymbols, symptom->kind);
    if (symptom->name.empty() || (!on_device && !contains(kOfHostSymbols, symptom->kind))) continue;
    const auto [entry, is_new] = known.try_emplace(symptom->name, finding.symbols.size());
    if (is_new) finding.symbols.push_back({symptom->name, on_device});
    const Place place{symptom->files.empty() ? symptom->source : symptom->files.front(), symptom->function,
                      symptom->source, symptom->source_line};
    if (!place.file.empty() && symptom->kind != duplicate && symptom->kind != device_duplicate)
      add_unique(finding.symbols[entry->second].referenced_by, place);
  }
  if (finding.files.empty()) finding.files = {subject_without_file(log, first)};
  return findings.emplace_back(std::move(finding));
}

Words TextDiagnosis::command_of(const Symptom& symptom) const {
  const std::vector<const LoggedLink*> links = log.links_naming(symptom);
  return links.empty() ? Words{} : links.front()->command.words;
}

std::string TextDiagnosis::how_to_settle(const Symptom& symptom) const {
  const std::string file = symptom.files.empty() ? symptom.subject : without_member(symptom.files.front());
  if (stage_of(symptom.kind) == Stage::load)
    return "accdoctor " + (file.empty() ? "PROGRAM" : shell_join({file}));
  if (const Words command = command_of(symptom); !command.empty())
    return "accdoctor -- " + shell_join(command);
  // A driver that compiles and links in one step has deleted its object.
  if (matches("cc??????.o tmpxft_*", file_name(file)))
    return "accdoctor -- LINK COMMAND   # after compiling with -c";
  return fmt::format("accdoctor {} FILE-THAT-SHOULD-DEFINE-IT", file.empty() ? "FILE" : shell_join({file}));
}

void add_plain_findings(TextDiagnosis& diagnosis, const PlainFault& fault) {
  for (const Symptoms& step : diagnosis.take_steps(fault.kind)) {
    Finding& finding = diagnosis.add(std::string(fault.rule), step);
    const std::string others =
        finding.files.size() > 1 ? listing({finding.files.begin() + 1, finding.files.end()}) : "another file";
    const auto filled = [&](std::string_view text) {
      return fmt::format(fmt::runtime(text), fmt::arg("symbols", symbol_listing(finding)),
                         fmt::arg("names", listing(names_of(step))), fmt::arg("other", step.front()->other),
                         fmt::arg("other_files", others));
    };
    finding.severity = fault.severity;
    if (fault.severity != Severity::error) finding.fails_at = Stage::none;
    finding.message = filled(fault.message);
    if (!fault.detail.empty()) finding.details.push_back(filled(fault.detail));
    advise(finding, fault.fix_kind, filled(fault.fix));
  }
}

void advise(Finding& finding, FixKind kind, std::string description, std::string snippet) {
  finding.fixes.push_back({kind, std::move(description), Confidence::documented, std::move(snippet)});
}

Words names_of(const Symptoms& symptoms) {
  Words names;
  for (const Symptom* symptom : symptoms) names.push_back(symptom->name);
  return without_repeats(names);
}

}  // namespace accdoctor
