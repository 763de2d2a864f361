#include "builds/build_system.h"
#include "builds/changes.h"
#include "builds/record/variables.h"
#include "rules/rules.h"
#include "support/error.h"
#include "support/jobs.h"
#include "workflows/check/neighbours.h"
#include "workflows/check/placed_link.h"

namespace accdoctor {
namespace {

bool share_symbol(const Finding& one, const Finding& other) {
  return any_of(one.symbols, [&](const FindingSymbol& symbol) {
    return contains(other.symbols, symbol.name, &FindingSymbol::name);
  });
}

class BuildCheck {
 public:
  BuildCheck(const Build& build, std::string folder, Checker& checker)
      : folder_(std::move(folder)), checker_(checker), build_(build) {}

  Report run() && {
    const std::string below = real_path(folder_) + "/";
    std::vector<const BuildTarget*> targets;
    Words archives;
    for (const BuildTarget& target : build_.targets) {
      const std::string& place = target.object_folder.empty() ? target.output : target.object_folder;
      if (below != build_.root + "/" && !place.starts_with(below)) continue;
      if (!target.damage.empty()) {
        absorb(report_, {.complete = false,
                         .findings = {unchecked(path_within(place, "."), "was not checked: " + target.damage,
                                                Bearing::doubt)}});
      } else if (target.link || target.device_link) {
        targets.push_back(&target);
      } else if (is_file(target.output)) {
        archives.push_back(path_within(target.output, "."));
      }
    }
    if (build_.has_other_failure)
      absorb(report_, {.complete = false, .findings = {other_failure_of_build()}});
    // The generators list them in different orders.
    std::ranges::stable_sort(targets, {}, &BuildTarget::name);
    judge_all(targets);
    if (targets.empty() && !archives.empty()) return judge_archives(archives);
    if (none_of(report_.links, &FoundLink::judged)) throw InputError(folder_, why_nothing());
    excuse_libraries();
    fold_consequences();
    note_unbuilt();
    return std::move(report_);
  }

 private:
  struct Outcome {
    Report report{.witness = Witness::linker};
    Neighbours neighbours;
    /// The first input that is not built yet.
    std::string absent;
  };

  void judge_all(const std::vector<const BuildTarget*>& targets) {
    const auto tell = [&](size_t done) {
      checker_.progress(done, targets.size(), done == targets.size() ? "" : targets[done]->name);
    };
    std::vector<Outcome> outcomes(targets.size());
    const auto take = [&](size_t index) {
      Outcome outcome = std::move(outcomes[index]);
      absorb(report_, std::move(outcome.report));
      neighbours_.add_all(std::move(outcome.neighbours));
      if (!outcome.absent.empty()) {
        unbuilt_.push_back(targets[index]->name);
        if (first_absent_.empty())
          first_absent_ = fmt::format("{} needs {}", unbuilt_.back(), outcome.absent);
      }
      tell(index + 1);
    };
    tell(0);
    in_turns(targets.size(), [&](size_t index) { judge(*targets[index], outcomes[index]); }, take);
  }

  void judge(const BuildTarget& target, Outcome& outcome) const {
    const PlacedLink placed = PlacedLink::of(build_, target);
    Report& report = outcome.report;
    try {
      std::string absent = target.is_cleaned ? "to be built again" : absent_input(placed, checker_);
      if (absent.empty()) {
        report = check_placed_link(placed, checker_, [&](const Link& link, Report& own, Checker& checker) {
          outcome.neighbours.add_link(link);
          weigh_built_output(own, link, build_, target, checker);
        });
        return;
      }
      if (judge_output_alone(target, outcome)) return;
      outcome.absent = std::move(absent);
    } catch (const InputError& error) {
      report.findings.push_back(unchecked(path_within(target.output, "."),
                                          fmt::format("was not checked: {}", error.what()), Bearing::doubt));
      report.findings.back().origin.targets = {target.name};
    }
    report.complete = false;
    report.links.push_back({target.name, path_within(placed.link.folder, "."),
                            path_within(target.output, placed.link.folder), false});
  }

  /// make deletes the objects in the middle of a chain of rules, and leaves what it has linked of them.
  bool judge_output_alone(const BuildTarget& target, Outcome& outcome) const {
    if (!target.link || target.has_new_command || !is_file(target.output)) return false;
    const auto step = std::ranges::find(build_.steps, target.output, &BuildStep::output);
    if (step == build_.steps.end() || !step->environment) return false;
    const InContext there({present_context().folder, recorded_environment(*step)});
    const std::string output = path_within(target.output, ".");
    Checker own = checker_.for_one_link();
    const Link link = links_from_paths({output}, own.workspace).front();
    outcome.neighbours.add_link(link);
    Report report = diagnose(link, checker_.ignores);
    for (Finding& finding : report.findings) {
      finding.origin = {.targets = {target.name}, .build_file = target.build_file};
      if (build_.system->line_of != nullptr && is_file(target.build_file))
        finding.origin.build_line = declaring_line(target, build_);
    }
    report.links = {{target.name, "", output, true}};
    report.witness = Witness::linker;
    outcome.report = std::move(report);
    return true;
  }

  /// A project of static libraries has no link.
  Report judge_archives(const Words& archives) {
    for (const std::string& archive : archives) {
      for (const Link& link : links_from_paths({archive}, checker_.workspace))
        absorb(report_, diagnose(link, checker_.ignores));
    }
    return std::move(report_);
  }

  [[nodiscard]] std::string why_nothing() const {
    if (!report_.findings.empty())
      return "no target can be checked: " + report_.findings.front().files.front() + " " +
             report_.findings.front().message.text;
    return unbuilt_.empty() ? "this build links nothing, and has built no library"
                            : "nothing is built yet: " + first_absent_;
  }

  [[nodiscard]] std::string output_of(const Finding& finding) const {
    if (finding.origin.targets.empty()) return "";
    return std::ranges::find(build_.targets, finding.origin.targets.front(), &BuildTarget::name)->output;
  }

  void excuse_libraries() {
    for (Finding& finding : report_.findings) {
      if (!stops_others(finding))
        neighbours_.excuse_if_supplied(finding, output_of(finding), checker_.workspace.files);
    }
  }

  [[nodiscard]] bool follows_from(const Finding& finding, const Finding& cause) const {
    return &finding != &cause && finding.severity != Severity::note && cause.severity != Severity::note &&
           share_symbol(finding, cause) && subject_path(finding) == output_of(cause) &&
           output_of(finding) != output_of(cause);
  }

  [[nodiscard]] bool stops_others(const Finding& cause) const {
    return any_of(report_.findings, [&](const Finding& finding) {
      return finding.fails_at == Stage::link && follows_from(finding, cause);
    });
  }

  /// A shared library's fault shows again in each target that links it.
  void fold_consequences() {
    for (Finding& finding : report_.findings) {
      const auto cause = find_if(report_.findings, [&](const Finding& one) {
        return one.rule != nullptr && follows_from(finding, one);
      });
      if (cause == report_.findings.end()) continue;
      cause->severity = std::max(cause->severity, finding.severity);
      if (finding.fails_at == Stage::link)
        add_unique(cause->details, "The link of a target that uses this library fails on it.");
      add_unique(cause->origin.targets, finding.origin.targets.front());
      finding.rule = nullptr;
    }
    std::erase_if(report_.findings, [](const Finding& finding) { return finding.rule == nullptr; });
  }

  void note_unbuilt() {
    if (unbuilt_.empty()) return;
    Finding note = unchecked(
        folder_,
        fmt::format("{} skipped, since an input is not built yet",
                    unbuilt_.size() == 1 ? "a target was" : counted(unbuilt_.size(), "target") + " were"));
    note.details.push_back(first_absent_ + ".");
    note.origin.targets = unbuilt_;
    report_.findings.push_back(std::move(note));
  }

  std::string folder_;
  Checker& checker_;
  const Build& build_;
  Neighbours neighbours_;
  Report report_{.witness = Witness::linker};
  Words unbuilt_;
  std::string first_absent_;
};

}  // namespace

Finding other_failure_of_build() {
  return unchecked("the build",
                   "failed when it was last recorded, and not in a compile or a link that was seen",
                   Bearing::doubt);
}

Report check_build(const std::string& folder, Checker& checker) {
  Build build = read_build(find_build_root(folder).value_or(folder));
  Report report = BuildCheck(build, folder, checker).run();
  if (has_fault(report) || first_doubt(report) != nullptr) return report;
  try {
    complete_build(build);
  } catch (const InputError&) {
    // A build that has been moved still has its links.
    return report;
  }
  if (std::optional<Finding> doubt = doubt_on_outdated_objects(build, folder))
    absorb(report, {.complete = false, .findings = {std::move(*doubt)}});
  return report;
}

Report check_build(const Build& build, Checker& checker) {
  return BuildCheck(build, build.root, checker).run();
}

}  // namespace accdoctor
