#include "workflows/repair/build_trial.h"

#include <filesystem>

#include "rules/all.h"
#include "rules/rules.h"
#include "support/error.h"
#include "support/file_view.h"
#include "support/source_names.h"
#include "support/system.h"
#include "workflows/repair/build_patcher.h"

namespace accdoctor {
namespace {

using StepKind = BuildStep::Kind;

bool is_undefined(const Finding& fault) {
  return fault.rule == &kUndefinedSymbol || fault.rule == &kUndefinedDeviceSymbol;
}

std::string require_build_root(const std::string& folder) {
  const std::optional<std::string> root = is_folder(folder) ? find_build_root(folder) : std::nullopt;
  if (root) return *root;
  if (is_file(folder)) throw InputError(folder, "is a file; give a build directory, or -- LINK COMMAND");
  const Words builds = those_of(list_folder(folder, "*"), is_build_root);
  throw InputError(folder, "is no build directory of CMake, Meson or Ninja, and has no record; " +
                               (builds.empty() ? "run accdoctor record -- make there"
                                               : "name the one in it: " + listing(builds)));
}

/// The targets that are built, and in which `check` finds no fault and no doubt.
std::set<std::string> find_sound_targets(const Build& build, Checker& checker) {
  std::set<std::string> sound;
  try {
    const Report report = check_build(build, checker);
    for (const FoundLink& link : report.links) {
      if (link.judged) sound.insert(link.target);
    }
    for (const Finding& finding : report.findings) {
      if (!needs_repair(finding, checker.ignores.rules) && finding.bearing != Bearing::doubt) continue;
      for (const std::string& target : finding.origin.targets) sound.erase(target);
    }
  } catch (const InputError&) {
    return {};
  }
  return sound;
}

class BuildRepairer {
 public:
  BuildRepairer(Build build, std::set<std::string> sound, const ScratchSettings& settings, Checker& checker)
      : settings_(settings),
        checker_(checker),
        build_(std::move(build)),
        sound_(std::move(sound)),
        scratch_(settings),
        mirror_(build_.mirror = real_path(scratch_.new_path("mirror")), build_),
        inputs_(build_, mirror_, scratch_),
        patcher_(build_, mirror_, checker),
        order_(order_steps(build_)) {}

  BuildTrial run() && {
    for (const std::string& folder : build_.library_folders())
      checker_.workspace.search_folders.push_back(mirror_.inside(folder));
    for (const OrderedStep& next : order_) walk(next);
    checker_.progress(order_.size(), order_.size(), "");
    if (result_.links == 0)
      throw InputError(build_.root, build_.is_cut_short
                                        ? "the recorded build failed before it linked anything"
                                        : "this build links nothing");
    for (const BuildTarget& target : build_.targets) {
      if (!target.damage.empty() && !mirror_.has_new(target.output))
        add_doubt(unchecked(target.name, "was not made, since " + target.damage, Bearing::doubt));
    }
    if (build_.has_other_failure) add_doubt(other_failure_of_build());
    if (std::optional<Finding> doubt = doubt_on_outdated_objects(build_, build_.root);
        doubt && result_.tried == 0)
      add_doubt(std::move(*doubt));
    result_.is_cut_short = build_.is_cut_short;
    if (build_.is_cut_short)
      result_.notes.emplace_back(
          "The recorded build failed, and may have further steps. Record it again after the repair.");
    result_.source_folder = build_.source_folder;
    result_.diff = patcher_.diff();
    result_.report.witness = result_.tried == 0 ? Witness::linker : Witness::loader;
    settle(result_.report);
    return std::move(result_);
  }

 private:
  [[nodiscard]] const BuildTarget* target_of(const BuildStep& step) const {
    return build_.owner_of(step.output);
  }

  [[nodiscard]] std::string name_of(const BuildStep& step) const {
    return target_of(step) == nullptr ? path_within(step.output, build_.root) : target_of(step)->name;
  }

  /// Its output is there, and none of its inputs has been made anew.
  [[nodiscard]] bool is_current(const OrderedStep& next) const {
    return is_file(next.step->output) &&
           none_of(next.needs, [&](const BuildStep* need) { return mirror_.has_new(need->output); });
  }

  void walk(const OrderedStep& next) {
    const BuildStep& step = *next.step;
    if (!begun_.insert(&step).second) return;
    checker_.progress(begun_.size() - 1, order_.size(), file_name(step.output));
    result_.links += step.kind == StepKind::archive ? 0 : 1;
    if (sound_.contains(name_of(step)) && is_current(next)) return;
    const auto failed = find_if(next.needs, [&](const BuildStep* need) { return unmade_.contains(need); });
    std::string why;
    try {
      why = failed == next.needs.end() ? make(next) : name_of(**failed) + " could not be made";
    } catch (const InputError& error) {
      why = mirror_.outward(error.what());
    }
    if (why.empty()) return;
    unmade_.insert(&step);
    add_doubt(unchecked(path_within(step.output, "."), "was not made, since " + why, Bearing::doubt));
  }

  void add_doubt(Finding doubt) {
    result_.report.complete = false;
    result_.report.findings.push_back(std::move(doubt));
    if (result_.verdict == Verdict::sound) result_.verdict = Verdict::undecided;
  }

  /// What a link leaves out may be a library that comes later. Returns whether one was made.
  bool make_other_libraries(const BuildStep& step) {
    if (std::exchange(has_other_libraries_, true)) return false;
    const InContext outside(home_);
    std::set<const BuildStep*> waiting{&step};
    bool has_made = false;
    for (const OrderedStep& next : order_) {
      if (begun_.contains(next.step)) continue;
      if (!is_library_name(next.step->output) && next.step->kind != StepKind::device_link) continue;
      if (any_of(next.needs, [&](const BuildStep* need) { return waiting.contains(need); })) {
        waiting.insert(next.step);
        continue;
      }
      walk(next);
      has_made |= mirror_.has_new(next.step->output);
    }
    return has_made;
  }

  /// Returns why it could not be tried, or nothing.
  std::string make(const OrderedStep& next) {
    if (const BuildTarget* target = target_of(*next.step);
        target != nullptr && target->is_cleaned && is_file(target->output))
      return "other commands have written over its objects; record its build alone";
    // An archive that is there no longer needs its objects.
    const bool is_archive = next.step->kind == StepKind::archive;
    if (is_archive && is_current(next)) return "";
    if (std::string why = inputs_.compile_missing(next); !why.empty()) return why;
    return is_archive ? inputs_.archive(*next.step) : link(next);
  }

  [[nodiscard]] CompileDatabase compile_commands() const {
    std::vector<CompileDatabase::Entry> entries;
    for (const BuildStep& step : build_.steps) {
      if (step.kind != StepKind::compile || !is_folder(step.command.folder)) continue;
      PlacedCommand command = mirror_.inward({step.command.folder, patcher_.words_of(step)});
      append(command.words, inputs_.module_options(step));
      entries.push_back({std::move(command), real_path(mirror_.inside(step.output))});
    }
    return CompileDatabase(std::move(entries));
  }

  /// Keeps a copy of what it has made, which the next try would otherwise see in the mirror.
  Trial try_link(const Command& command, bool keeps_driver, StandIns& made) {
    made.clear();
    checker_.workspace.queries.ask_from_elsewhere(true);
    checker_.workspace.files.forget_all();
    const auto keep = [&](const StandIns& files) {
      for (const auto& [path, file] : files) {
        const std::string& copy = made[mirror_.outward(path)] = scratch_.new_path(file_name(path));
        std::filesystem::copy_file(file, copy);
      }
    };
    const TrialSettings settings{
        .scratch = settings_,
        .ignores = checker_.ignores,
        .step = StepSettings{[this] { return compile_commands(); }, keeps_driver, keep}};
    Trial trial = try_repair(command, settings, checker_.workspace);
    // A program of the build may define what a plugin leaves open, and its own link shows if none does.
    if (is_shared_library_name(command.output()))
      std::erase_if(trial.left, [](const Finding& fault) {
        return fault.rule->host_may_supply && fault.fails_at == Stage::load &&
               none_of(fault.fixes, &Fix::changes_link);
      });
    checker_.workspace.files.forget_all();
    return trial;
  }

  static bool links_and_loads(const Trial& trial) {
    return trial.has_linked &&
           all_of(trial.left, [](const Finding& fault) { return fault.fails_at == Stage::run; });
  }

  /// An archive that a device link has gained goes behind the objects of the host's link too.
  [[nodiscard]] Words with_gained_archives(Words words, const OrderedStep& next) const {
    for (const BuildStep* need : next.needs) {
      if (!gained_archives_.contains(need)) continue;
      const auto is_object = [](const std::string& word) { return word.ends_with(".o"); };
      const auto last = std::ranges::find_if(std::views::reverse(words), is_object);
      const Words& archives = gained_archives_.at(need);
      words.insert(last.base(), archives.begin(), archives.end());
    }
    return words;
  }

  std::string link(const OrderedStep& next) {
    const BuildStep& step = *next.step;
    const std::string folder = path_within(step.command.folder, ".");
    const Words written = mirror_.inward(step.command).words;
    const Words words = with_gained_archives(written, next);
    const InContext there(context_of(step, mirror_));
    const Command command = parse_command(words, checker_.driver_as);
    const std::vector<MendedCompile> mended = inputs_.take_mended();
    for (const MendedCompile& compile : mended) patcher_.note(compile);
    StandIns made;
    // A build file seldom names the driver of one link.
    Trial trial = try_link(command, true, made);
    if (any_of(trial.left, is_undefined) && make_other_libraries(step)) trial = try_link(command, true, made);
    const auto has_other_driver = [](const Finding& fault) {
      return any_of(fault.fixes, &Fix::changes_driver);
    };
    if (!links_and_loads(trial) && any_of(trial.left, has_other_driver))
      trial = try_link(command, false, made);
    if (!trial.has_linked && !has_fault(trial.report)) return reason_in(mirror_.outward(trial.summary));

    ++result_.tried;
    for (const std::string& note : trial.notes) add_unique(result_.notes, mirror_.outward(note));
    if (!trial.left.empty() || !trial.has_linked) result_.verdict = Verdict::broken;
    if (!trial.has_linked) unmade_.insert(&step);
    if (step.kind == StepKind::device_link)
      gained_archives_[&step] = those_of(trial.repaired.link.words(), [&](const std::string& word) {
        return word.ends_with(".a") && !contains(words, word);
      });
    if (words != written) trial.given = parse_command(written, checker_.driver_as);
    const bool is_changed = trial.changes_link() || !trial.compiles.empty() || !mended.empty();
    if (is_changed || !trial.left.empty()) {
      TargetTrial& target = result_.targets.emplace_back(TargetTrial{name_of(step)});
      if (is_changed && links_and_loads(trial)) patcher_.patch(step, trial, mended, target);
      for (const MendedCompile& compile : mended) {
        Symptoms symptoms;
        for (const Symptom& symptom : compile.complaint.symptoms) symptoms.push_back(&symptom);
        append(trial.report.findings, diagnose_text(compile.complaint, symptoms));
      }
      add_findings(trial, step, folder);
    }
    for (const auto& [path, file] : made) mirror_.put(file, path);
    return "";
  }

  static std::string reason_in(const std::string& summary) {
    return llvm::StringRef(summary).split("since ").second.rtrim('.').str();
  }

  void add_findings(Trial& trial, const BuildStep& step, const std::string& folder) {
    for (Finding& finding : trial.report.findings) {
      if (!needs_repair(finding, checker_.ignores.rules)) continue;
      for (Words* words : {&finding.files, &finding.details, &finding.quoted, &finding.message.facts})
        *words = mirror_.outward(*words);
      finding.message.text = mirror_.outward(finding.message.text);
      for (FindingSymbol& symbol : finding.symbols) {
        for (Place& place : symbol.referenced_by)
          place = {mirror_.outward(place.file), place.function, mirror_.outward(place.source), place.line};
      }
      for (Fix& fix : finding.fixes)
        fix = {fix.kind, mirror_.outward(fix.description), fix.confidence, mirror_.outward(fix.snippet)};
      finding.origin = {.folder = folder == "." ? "" : folder, .targets = {name_of(step)}};
      result_.report.findings.push_back(std::move(finding));
    }
  }

  const ScratchSettings& settings_;
  Checker& checker_;
  Build build_;
  std::set<std::string> sound_;
  Scratch scratch_;
  Mirror mirror_;
  InputMaker inputs_;
  BuildPatcher patcher_;
  std::vector<OrderedStep> order_;
  Context home_ = present_context();
  std::set<const BuildStep*> begun_;
  bool has_other_libraries_ = false;
  std::map<const BuildStep*, Words> gained_archives_;
  std::set<const BuildStep*> unmade_;
  BuildTrial result_;
};

}  // namespace

BuildTrial try_build_repair(const std::string& folder, const ScratchSettings& settings, Checker& checker) {
  const RememberedFiles remembered;
  Build build = read_build(require_build_root(folder));
  std::set<std::string> sound = find_sound_targets(build, checker);
  complete_build(build);
  return BuildRepairer(std::move(build), std::move(sound), settings, checker).run();
}

}  // namespace accdoctor
