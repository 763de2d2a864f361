#include "fix/trial_output.h"

#include <algorithm>

#include <fmt/format.h>

#include "fix/load_test.h"
#include "fix/repair.h"
#include "rules/rules.h"
#include "support/lists.h"
#include "support/system.h"
#include "toolchain/installations.h"

namespace accdoctor {
namespace {

std::string interpreter_of(const Binary& file) {
  const Section* section = file.section(".interp");
  return section == nullptr ? "" : std::string(section->data.substr(0, section->data.find('\0')));
}

/// Empty if it loads.
std::string why_not_loaded(const Binary& file, const std::vector<Finding>& findings, const OutputCheck& check,
                           Scratch& scratch, Words& notes) {
  // ldd brings a loader of its own.
  if (const std::string path = interpreter_of(file); !path.empty() && !is_file(path))
    return fmt::format("It links, but the loader that it names, {}, is not here.", path);
  LoadSettings settings{check.probe, check.keeps_library_path};
  for (const Finding& finding : findings) {
    if (!contains(check.ignored, finding.rule)) continue;
    append(settings.ignored_names, finding.files);
    for (const FindingSymbol& symbol : finding.symbols) settings.ignored_names.push_back(symbol.name);
  }
  if (loads(file, scratch.trial_output(), settings, scratch, notes)) return "";
  const Run& last = scratch.runs().back();
  return last.ending == Ending::failed ? "It links, but its output does not load." : why_unfinished(last);
}

}  // namespace

OutputVerdict judge_trial_output(const OutputCheck& check, Scratch& scratch, Words& notes) {
  Workspace workspace(true);
  workspace.targets = check.targets;
  const Binary* written = workspace.files.try_open(scratch.trial_output());
  if (written == nullptr || written->kind == FileKind::other)
    return {.failure = "The command succeeds, but writes no output that can be read."};
  workspace.files.substitute(check.output, scratch.trial_output());
  const Binary& file = workspace.files.open_linker_input(check.output);
  if (file.is_linked() && file.machine != this_machine())
    return {
        .failure = fmt::format("It links, but a file for {} cannot be loaded here.", to_string(file.machine)),
        .is_foreign = true};

  std::vector<Finding> findings = check.findings;
  // A library that needs the output by its name gets the old one, so the loader has not seen the new.
  bool loads_old_output = false;
  if (file.is_linked()) {
    const Link finished = resolve_finished_file(file, {}, workspace);
    append(findings, diagnose(finished).findings);
    if (std::string failure = why_not_loaded(file, findings, check, scratch, notes); !failure.empty())
      return {.failure = std::move(failure)};
    loads_old_output = std::ranges::any_of(finished.libraries, [&](const Binary* library) {
      return contains(library->dynamic.needed, file_name(check.output));
    });
  }
  const auto fails_later = [&](const Finding& finding) {
    return (finding.fails_at == Stage::run || (loads_old_output && finding.fails_at == Stage::load)) &&
           is_fault(finding, check.ignored);
  };
  if (const auto fault = std::ranges::find_if(findings, fails_later); fault != findings.end()) {
    return {.failure = fmt::format("It links, but would fail when it {} ({}).",
                                   fault->fails_at == Stage::run ? "runs" : "loads", fault->rule),
            .fault = std::ranges::any_of(check.findings, fails_later) ? std::nullopt : std::optional(*fault)};
  }
  if (check.targets.gpus.empty() && !check.will_be_probed && !find_images(file).empty())
    notes.emplace_back(
        "No kernel was run. --gpu judges whether the code fits your GPU, and --probe tries it there.");
  return {.was_loaded = file.is_linked()};
}

}  // namespace accdoctor
