#include "workflows/repair/build_patcher.h"

#include "builds/changes.h"
#include "rules/rules.h"
#include "support/error.h"
#include "support/system.h"
#include "toolchains/edits.h"

namespace accdoctor {
namespace {

/// The one that the trial has followed, or null.
const Fix* followed_fix(const Finding& finding, const Trial& trial) {
  const auto compile = find_if(finding.fixes, [](const Fix& fix) { return fix.recompile() != nullptr; });
  const bool has_new_driver = trial.repaired.link.program != trial.given.program;
  const auto link = find_if(finding.fixes, [&](const Fix& fix) {
    return fix.changes_link() && (has_new_driver || !fix.changes_driver());
  });
  const auto followed = trial.compiles.empty() ? link : std::min(compile, link);
  return followed == finding.fixes.end() ? nullptr : &*followed;
}

}  // namespace

const Words& BuildPatcher::words_of(const BuildStep& step) const {
  return changed_.contains(&step) ? changed_.at(&step) : step.command.words;
}

void BuildPatcher::note(const MendedCompile& compile) {
  changed_[compile.step] = with_options(words_of(*compile.step), compile.added);
}

BuildRepair BuildPatcher::repair_of(const BuildStep& step, const Trial& trial,
                                    const std::vector<MendedCompile>& mended) {
  BuildRepair repair{build_.owner_of(step.output), repair_as_changes(step, trial),
                     changed_steps(step, trial)};
  for (const MendedCompile& compile : mended) {
    if (!contains(repair.steps, compile.step, &StepChange::step))
      repair.steps.insert(repair.steps.begin(), {compile.step, words_of(*compile.step)});
    const BuildTarget* owner = build_.owner_of(compile.step->output);
    if (owner != nullptr && !repair.changes.empty())
      add_unique(repair.changes, contains(compile.added, "-fgpu-rdc")
                                     ? BuildChange{BuildChange::Kind::hip_option, owner, compile.added}
                                     : BuildChange{BuildChange::Kind::rdc, owner});
  }
  return repair;
}

void BuildPatcher::patch(const BuildStep& step, const Trial& trial, const std::vector<MendedCompile>& mended,
                         TargetTrial& target) {
  const BuildRepair repair = repair_of(step, trial, mended);
  for (const StepChange& change : repair.steps) {
    if (!change.device_link.empty())
      target.commands.push_back({change.step->command.folder, change.device_link});
    target.commands.push_back({change.step->command.folder, change.words});
  }
  target.patch = {.advice = "make the build run these commands"};
  if (repair.target == nullptr || build_.system->patch == nullptr) return;
  BuildFiles edited = files_;
  try {
    target.patch = build_.system->patch(repair, build_, edited);
  } catch (const InputError& error) {
    target.patch.advice += fmt::format("; there is no patch, since {}", error.what());
    return;
  }
  const auto is_outside = [&](const std::string& path) {
    return path_within(path, build_.source_folder).starts_with('/');
  };
  if (const Words paths = those_of(edited.changed(), is_outside); !paths.empty())
    target.patch = {.advice = "change " + listing(paths) + ", which is outside the project",
                    .lines = edited.unified_diff("/")};
  if (target.patch.is_made) files_ = std::move(edited);
}

std::vector<StepChange> BuildPatcher::changed_steps(const BuildStep& step, const Trial& trial) {
  std::vector<StepChange> changes;
  for (const Recompilation& compile : trial.compiles) {
    const auto maker = std::ranges::find(build_.steps, mirror_.outward(compile.output), &BuildStep::output);
    if (maker != build_.steps.end()) {
      changes.push_back({&*maker, with_options(words_of(*maker), compile.added)});
      changed_[&*maker] = changes.back().words;
    }
  }
  if (trial.changes_link())
    changes.push_back(
        {&step, as_given(trial.repaired.link.words(), step),
         trial.repaired.device_link ? as_given(trial.repaired.device_link->words(), step) : Words{}});
  return changes;
}

/// Each word that the step has itself is spelt as it was.
Words BuildPatcher::as_given(Words words, const BuildStep& step) const {
  const Words mirrored = mirror_.inward(step.command).words;
  for (std::string& word : words) {
    const auto known = std::ranges::find(mirrored, word);
    word = known != mirrored.end() && mirrored.size() == step.command.words.size()
               ? step.command.words[known - mirrored.begin()]
               : mirror_.outward(word);
  }
  return words;
}

std::vector<BuildChange> BuildPatcher::repair_as_changes(const BuildStep& step, const Trial& trial) {
  std::vector<BuildChange> all;
  if (build_.owner_of(step.output) == nullptr) return all;
  const Link link = resolve_command({.link = trial.given}, {}, checker_.workspace);
  for (const Finding& finding : trial.report.findings) {
    const Fix* fix = needs_repair(finding, checker_.ignores.rules) ? followed_fix(finding, trial) : nullptr;
    if (fix == nullptr) continue;
    std::vector<BuildChange> changes =
        changes_for(*fix, finding, link, build_, *build_.owner_of(step.output), checker_.workspace.files);
    if (changes.empty()) return {};
    for (BuildChange& change : changes) {
      change.values = mirror_.outward(std::move(change.values));
      add_unique(all, change);
    }
  }
  return all;
}

}  // namespace accdoctor
