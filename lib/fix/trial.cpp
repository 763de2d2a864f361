#include "fix/trial.h"

#include <algorithm>
#include <memory>

#include <fmt/format.h>

#include "fix/trial_output.h"
#include "fix/trial_report.h"
#include "link/loader.h"
#include "rules/rules.h"
#include "support/error.h"
#include "support/lists.h"
#include "support/mapped_file.h"
#include "support/system.h"
#include "toolchain/plan_steps.h"

namespace accdoctor {
namespace {

// A round compiles something again or learns from the real linker, and there is little of either to do.
constexpr int kMostTries = 8;

Command with_link_options(const Command& command, const Words& options) {
  return parse_command(with_options(command.words(), options),
                       command.unknown_wrapper ? command.driver.program : "");
}

Words named_archs(const Command& command) {
  Words words;
  for (const Argument& argument : command.arguments) {
    if (matches(kArchOptions, argument.name)) append(words, argument.words);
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
    for (int round = 0; round < kMostTries && !play_round(); ++round) throw_if_interrupted();
    if (trial_.verdict.empty()) trial_.verdict = "Each repair brought another fault to light.";
    trial_.compiles = recompiler_.compiles();
    trial_.runs = scratch_.runs();
    settle_report(trial_, was_tried_);
    if (trial_.verified && settings_.confirm)
      trial_.probe = settings_.confirm(trial_.repaired, scratch_.trial_output());
    const bool is_confirmed = trial_.verified && (!trial_.probe || trial_.probe->verdict() == Verdict::pass);
    if (is_confirmed && settings_.apply) {
      require_whole_files();
      scratch_.install();
      trial_.applied = true;
    }
    if (!is_confirmed) {
      trial_.verdict += trial_.verified && settings_.apply
                            ? " No file was changed: with --probe, --apply waits for a pass on the GPU."
                            : " No file was changed.";
    } else {
      trial_.verdict += trial_.applied ? " " + base_.output() + " is written."
                                       : " No file was changed; --apply writes " + base_.output() + ".";
    }
    return std::move(trial_);
  }

 private:
  [[nodiscard]] std::unique_ptr<Workspace> new_workspace() const {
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
    const bool is_as_given = base_.words() == trial_.given.words() && recompiler_.compiles().empty();
    add_round(trial_.report, first, repair, is_as_given, settings_.ignored);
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
        const CompileEdit& edit = *fix.recompile;
        for (const Binary* object : edit.objects) {
          if (object->kind != FileKind::object) continue;
          changed |= source_objects_.contains(object->path)
                         ? add_compile_options(edit.need)
                         : recompiler_.meet(edit.need, *object, trial_.notes);
        }
      }
    }
    return changed;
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
    if (std::ranges::all_of(commands,
                            [&](const Words& words) { return scratch_.run({.words = words}).succeeded(); }))
      return true;
    const Run& run = scratch_.runs().back();
    was_tried_ = run.ending != Ending::not_installed;
    trial_.verdict = run.ending == Ending::failed ? why_link_failed() : why_unfinished(run);
    if (run.ending == Ending::failed) {
      complaint_ += run.output;
      refused_ = commands_of(trial_.repaired);
    }
    return false;
  }

  [[nodiscard]] std::string why_link_failed() const {
    if (!has_fault(trial_.report)) return "The link fails, for a reason that accdoctor does not know.";
    return trial_.changes_link() ? "The changed link still fails."
                                 : "The link fails, and no change to its command repairs that.";
  }

  void judge_output(const Repair& repair) {
    const OutputCheck check{.output = base_.output(),
                            .findings = repair.last.findings,
                            .ignored = settings_.ignored,
                            .targets = targets_,
                            .probe = settings_.probe,
                            // A command that is sound in this environment need not be in any other.
                            .keeps_library_path = !trial_.changes_link(),
                            .will_be_probed = settings_.confirm != nullptr};
    const OutputVerdict result = judge_trial_output(check, scratch_, trial_.notes);
    was_tried_ = !result.is_foreign;
    if (result.fault) add_later_finding(trial_.report, *result.fault);
    trial_.verdict = result.failure;
    trial_.verified = result.failure.empty();
    if (!trial_.verified) return;

    if (!repair.left.empty())
      trial_.notes.push_back(fmt::format("The real tools do not bear out {}.", repair.left.front().rule));
    if (const Words archs = named_archs(base_); !archs.empty() && named_archs(trial_.repaired.link) != archs)
      trial_.notes.push_back(
          fmt::format("It is no longer linked for {}, and may not run on that GPU.", join(archs, " ")));
    const bool is_unchanged = !trial_.changes_link() && recompiler_.compiles().empty();
    trial_.verdict =
        fmt::format("The {} links{}.", is_unchanged ? "command needs no repair: it" : "repaired command",
                    result.was_loaded ? ", and its output loads" : "");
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
