#include "fix/trial.h"

#include <algorithm>
#include <memory>

#include <fmt/format.h>

#include "fix/load_test.h"
#include "link/loader.h"
#include "rules/rules.h"
#include "support/error.h"
#include "support/lists.h"
#include "support/system.h"
#include "toolchain/installations.h"

namespace accdoctor {
namespace {

// A round compiles something again or learns from the real linker, and there is little of either to do.
constexpr int kMostRounds = 8;

Command with_link_options(const Command& command, const Words& options) {
  return parse_command(with_options(command.words(), options),
                       command.unknown_wrapper ? command.driver.program : "");
}

Words named_archs(const Command& command) {
  Words words;
  for (const Argument& argument : command.arguments) {
    if (matches("-arch -code -gencode", argument.name)) append(words, argument.words);
  }
  return words;
}

/// nvlink only warns of a module that lacks its target. A target that the user named is a GPU to run on.
std::vector<Arch> gpus_left_without_code(const Link& link) {
  std::vector<Arch> gpus;
  if (!link.command || named_archs(*link.command).empty()) return gpus;
  for (const DeviceLink& device : link.device_links) {
    for (const SkippedModule& module : device.skipped) add_unique(gpus, Arch{module.target.number});
  }
  return gpus;
}

bool only_notes_skipped_code(const Report& report) {
  return std::ranges::any_of(report.findings, [](const Finding& finding) {
    return finding.rule == "arch-mismatch" && finding.severity == Severity::note;
  });
}

class Repairer {
 public:
  Repairer(const Command& command, const TrialSettings& settings)
      : settings_(settings),
        scratch_(command.output(), settings.limit, settings.announce),
        recompiler_(settings.compile_database, scratch_),
        base_(command),
        targets_(settings.targets),
        trial_{.given = command, .repaired = {.link = command}} {}

  Trial run() && {
    for (int round = 0; round < kMostRounds && !play_round(); ++round) throw_if_interrupted();
    if (trial_.verdict.empty()) trial_.verdict = "Each repair brought another fault to light.";
    trial_.compiles = recompiler_.compiles();
    trial_.runs = scratch_.runs();
    settle_report();
    if (trial_.verified && settings_.apply) {
      scratch_.install();
      trial_.applied = true;
    }
    if (!trial_.verified) {
      trial_.verdict += " No file was changed.";
    } else {
      trial_.verdict += trial_.applied ? " " + base_.output() + " is written."
                                       : " No file was changed; --apply writes " + base_.output() + ".";
    }
    return std::move(trial_);
  }

 private:
  std::unique_ptr<Workspace> new_workspace() const {
    auto workspace = std::make_unique<Workspace>(true);
    workspace->targets = targets_;
    workspace->search_folders = settings_.search_folders;
    workspace->complaint = complaint_;
    for (const auto& [path, stand_in] : recompiler_.stand_ins()) workspace->files.substitute(path, stand_in);
    for (const auto& [source, object] : source_objects_) workspace->files.substitute(source, object);
    return workspace;
  }

  /// Returns whether the trial is over.
  bool play_round() {
    if (compiled_with_ != base_.words() && !compile_sources()) return !trial_.verdict.empty();
    const std::unique_ptr<Workspace> workspace = new_workspace();
    const Link link = resolve_command({.link = base_}, library_path_from_environment(), *workspace);
    Report first = diagnose(link);
    if (targets_.gpus.empty() && only_notes_skipped_code(first)) {
      targets_.gpus = gpus_left_without_code(link);
      if (!targets_.gpus.empty()) return false;
    }
    const Repair repair = repair_link({.link = base_}, first, {settings_.ignored}, *workspace);
    record_repair(first, repair, settings_.ignored);
    remember(first, repair);
    // Where a compile fix comes first, the link fix is a makeshift: it gives up the GPU that was asked for.
    std::vector<Finding> for_compiler = repair.left;
    std::ranges::copy_if(first.findings, std::back_inserter(for_compiler), [&](const Finding& finding) {
      return is_fault(finding, settings_.ignored) && finding.fixes.size() > 1 &&
             finding.fixes.front().recompile;
    });
    if (recompile(for_compiler)) return false;
    // The real linker had nothing to teach the model.
    if (commands_of(repair.steps) == refused_) return true;
    trial_.repaired = repair.steps;
    trial_.verdict.clear();
    if (!link_aside()) return refused_.empty();
    judge_output(repair);
    return true;
  }

  /// The command's sources become objects, so that their symbols can be read.
  bool compile_sources() {
    for (const Argument& argument : base_.arguments) {
      if (argument.role != Role::source) continue;
      const std::string source = argument.values.front();
      if (!is_file(source)) throw InputError(source, "No such file or directory");
      const std::string object = scratch_.new_path(file_name(source) + ".o");
      const Run run =
          scratch_.run({.words = words_aside(compile_step(base_, argument), object, scratch_.folder())});
      if (const std::optional<std::string> module = find_shadowing_module(base_, scratch_.folder())) {
        trial_.verdict = fmt::format(
            "{} is out of date, and would be read in place of the module in {}. Remove it, and try again.",
            *module, source);
        return false;
      }
      if (run.succeeded()) {
        source_objects_[source] = object;
        continue;
      }
      const bool lacks_rdc = run.output.find("Unresolved extern") != std::string::npos;
      if (lacks_rdc && add_compile_options({CompileNeed::Kind::rdc})) {
        trial_.notes.push_back(fmt::format(
            "Device code in {} calls into another file, which needs relocatable device code.", source));
      } else {
        trial_.verdict =
            run.ending == Ending::failed ? fmt::format("{} does not compile.", source) : why_unfinished(run);
      }
      return false;
    }
    compiled_with_ = base_.words();
    return true;
  }

  bool add_compile_options(const CompileNeed& need) {
    const Words before = base_.words();
    base_ = with_link_options(base_, options_for(need, base_.driver));
    return base_.words() != before;
  }

  bool recompile(const std::vector<Finding>& faults) {
    bool changed = false;
    for (const Finding& fault : faults) {
      for (const Fix& fix : fault.fixes) {
        if (!fix.recompile) continue;
        for (const Binary* object : fix.recompile->objects) {
          if (object->kind != FileKind::object) continue;
          changed |= source_objects_.contains(object->path)
                         ? add_compile_options(fix.recompile->need)
                         : recompiler_.meet(fix.recompile->need, *object, trial_.notes);
        }
      }
    }
    return changed;
  }

  void add_finding(Finding finding, bool is_later) {
    const auto is_same = [&](const Finding& known) {
      return known.rule == finding.rule && known.message == finding.message &&
             known.files.front() == finding.files.front();
    };
    if (contains(settings_.ignored, finding.rule) ||
        (is_later && std::ranges::any_of(trial_.report.findings, is_same)))
      return;
    if (is_later)
      finding.details.insert(finding.details.begin(), "This shows once the other faults are repaired.");
    // Their files go with this round's workspace.
    for (Fix& fix : finding.fixes) fix.recompile.reset();
    trial_.report.findings.push_back(std::move(finding));
  }

  void remember(const Report& first, const Repair& repair) {
    const bool is_first = base_.words() == trial_.given.words() && recompiler_.compiles().empty();
    if (is_first) trial_.report = {.complete = first.complete, .link_commands = first.link_commands};
    for (const Finding& finding : first.findings) {
      const bool is_foreseen = std::ranges::any_of(repair.left, [&](const Finding& fault) {
        return finding.severity == Severity::note && fault.message == finding.message;
      });
      if (!is_foreseen && (is_first || finding.severity != Severity::note)) add_finding(finding, !is_first);
    }
    for (const std::vector<Finding>& later : {repair.met, repair.left}) {
      for (const Finding& finding : later) add_finding(finding, true);
    }
  }

  static std::string why_unfinished(const Run& run) {
    const std::string& program = run.command.words.front();
    return run.ending == Ending::timed_out
               ? fmt::format("{} did not finish in time (--timeout).", program)
               : fmt::format("{} is not installed here, so the repair could not be tried.", program);
  }

  bool link_aside() {
    StandIns stand_ins = recompiler_.stand_ins();
    std::vector<Words> commands;
    if (const std::optional<Command>& device_link = trial_.repaired.device_link) {
      const std::string object = scratch_.new_path("dlink.o");
      commands.push_back(words_aside(*device_link, object, scratch_.folder(), stand_ins));
      stand_ins[real_path(device_link->output())] = object;
    }
    const Command& link = trial_.repaired.link;
    commands.push_back(words_aside(link, scratch_.trial_output(), scratch_.folder(), stand_ins));
    if (link.driver.kind != DriverKind::nvcc)
      commands.back() =
          within_system_limit(commands.back(), link.program.size(), scratch_.new_path("link.rsp"));
    refused_.clear();
    for (const Words& command : commands) {
      const Run run = scratch_.run({.words = command});
      if (run.succeeded()) continue;
      was_tried_ = run.ending != Ending::not_installed;
      trial_.verdict = run.ending == Ending::failed ? why_link_failed() : why_unfinished(run);
      if (run.ending == Ending::failed) {
        complaint_ += run.output;
        refused_ = commands_of(trial_.repaired);
      }
      return false;
    }
    return true;
  }

  [[nodiscard]] std::string why_link_failed() const {
    const bool has_cause = std::ranges::any_of(trial_.report.findings,
                                               [](const Finding& finding) { return is_fault(finding, {}); });
    if (!has_cause) return "The link fails, for a reason that accdoctor does not know.";
    return trial_.changes_link() ? "The changed link still fails."
                                 : "The link fails, and no change to its command repairs that.";
  }

  /// The real linker and loader overrule the model. What fails only at run time is for the model to say.
  void judge_output(const Repair& repair) {
    const std::string output = base_.output();
    Workspace workspace(true);
    workspace.targets = targets_;
    workspace.files.substitute(output, scratch_.trial_output());
    const Binary* file = workspace.files.try_open(scratch_.trial_output()) == nullptr
                             ? nullptr
                             : &workspace.files.open_linker_input(output);
    if (file == nullptr || file->kind == FileKind::other) {
      trial_.verdict = "The command succeeds, but writes no output that can be read.";
      return;
    }
    std::vector<Finding> findings = repair.last.findings;
    // A library that needs the output by its name gets the old one, so the loader has not seen the new.
    bool loads_old_output = false;
    if (file->is_linked()) {
      const Link finished = resolve_finished_file(*file, {}, workspace);
      append(findings, diagnose(finished).findings);
      if (!test_loading(*file, findings)) return;
      loads_old_output = std::ranges::any_of(finished.libraries, [&](const Binary* library) {
        return contains(library->dynamic.needed, file_name(output));
      });
    }

    const auto fails_later = [&](const Finding& finding) {
      return (finding.fails_at == Stage::run || (loads_old_output && finding.fails_at == Stage::load)) &&
             is_fault(finding, settings_.ignored);
    };
    if (const auto fault = std::ranges::find_if(findings, fails_later); fault != findings.end()) {
      if (std::ranges::none_of(repair.left, fails_later)) add_finding(*fault, true);
      trial_.verdict = fmt::format("It links, but would fail when it {} ({}).",
                                   fault->fails_at == Stage::run ? "runs" : "loads", fault->rule);
      return;
    }
    if (!repair.left.empty())
      trial_.notes.push_back(fmt::format("The real tools do not bear out {}.", repair.left.front().rule));
    if (targets_.gpus.empty() && !find_images(*file).empty())
      trial_.notes.emplace_back(
          "No kernel was run. With --gpu, fix also judges whether the device code fits your GPU.");
    if (!named_archs(base_).empty() && named_archs(trial_.repaired.link) != named_archs(base_))
      trial_.notes.push_back(fmt::format("It is no longer linked for {}, and may not run on that GPU.",
                                         join(named_archs(base_), " ")));
    trial_.verified = true;
    const bool is_unchanged = !trial_.changes_link() && recompiler_.compiles().empty();
    trial_.verdict =
        fmt::format("The {} links{}.", is_unchanged ? "command needs no repair: it" : "repaired command",
                    file->is_linked() ? ", and its output loads" : "");
  }

  bool test_loading(const Binary& file, const std::vector<Finding>& findings) {
    if (file.machine != this_machine()) {
      was_tried_ = false;
      trial_.verdict =
          fmt::format("It links, but a file for {} cannot be loaded here.", to_string(file.machine));
      return false;
    }
    // ldd brings a loader of its own.
    const Section* interpreter = file.section(".interp");
    if (const std::string path(
            interpreter == nullptr ? "" : interpreter->data.substr(0, interpreter->data.find('\0')));
        !path.empty() && !is_file(path)) {
      trial_.verdict = fmt::format("It links, but the loader that it names, {}, is not here.", path);
      return false;
    }
    // A command that is sound in this environment need not be in any other.
    LoadSettings load{settings_.probe, !trial_.changes_link()};
    for (const Finding& finding : findings) {
      if (!contains(settings_.ignored, finding.rule)) continue;
      append(load.ignored_names, finding.files);
      for (const FindingSymbol& symbol : finding.symbols) load.ignored_names.push_back(symbol.name);
    }
    if (loads(file, scratch_.trial_output(), load, scratch_, trial_.notes)) return true;
    const Run& last = scratch_.runs().back();
    trial_.verdict =
        last.ending == Ending::failed ? "It links, but its output does not load." : why_unfinished(last);
    return false;
  }

  /// A link that the real tools have refused is not proposed.
  void settle_report() {
    Report& report = trial_.report;
    const bool relink_does = trial_.verified && trial_.changes_link() && trial_.compiles.empty();
    if (trial_.verified || was_tried_)
      report.link_commands = relink_does ? commands_of(trial_.repaired) : std::vector<Words>{};
    for (Finding& finding : report.findings) {
      const auto fix =
          std::ranges::find_if(finding.fixes, [](const Fix& one) { return one.edit.has_value(); });
      if (fix == finding.fixes.end() || finding.severity == Severity::note) continue;
      if (trial_.verified && trial_.changes_link()) {
        fix->confidence = Confidence::verified;
        fix->commands = commands_of(trial_.repaired);
      } else if (was_tried_ && first_was_whole()) {
        fix->commands.clear();
      }
    }
    std::ranges::stable_sort(report.findings, std::greater{}, &Finding::severity);
  }

  /// Every fault had a link fix, so that a failure is the fixes' own.
  [[nodiscard]] bool first_was_whole() const {
    return std::ranges::all_of(trial_.report.findings, [](const Finding& finding) {
      return finding.severity == Severity::note ||
             std::ranges::any_of(finding.fixes, [](const Fix& fix) { return fix.edit.has_value(); });
    });
  }

  const TrialSettings& settings_;
  Scratch scratch_;
  Recompiler recompiler_;
  Command base_;  // the given command, with the options that its sources need
  Words compiled_with_;
  std::map<std::string, std::string> source_objects_;
  GpuTargets targets_;
  std::string complaint_;
  std::vector<Words> refused_;
  bool was_tried_ = true;
  Trial trial_;
};

}  // namespace

Trial try_repair(const Command& command, const TrialSettings& settings) {
  require_redirectable(command);
  return Repairer(command, settings).run();
}

}  // namespace accdoctor
