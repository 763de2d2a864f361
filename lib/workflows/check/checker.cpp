#include "workflows/check/checker.h"

#include "rules/rules.h"
#include "support/error.h"
#include "support/system.h"
#include "workflows/repair/examiner.h"

namespace accdoctor {

Report diagnose_and_repair(const LinkSteps& steps, const Link& link, Checker& checker) {
  const Words& ignored = checker.ignores.rules;
  Report report = diagnose(link, checker.ignores);
  record_repair(report, repair_link(steps, report, {ignored}, checker.workspace), ignored);
  return report;
}

Report check_command(const Command& command, Checker& checker) {
  std::optional<Attempt> unrun;
  if (checker.scratch && command.unknown_wrapper) {
    unrun = Attempt{.reason = command.program.back() + " is not known, and could write anywhere"};
  } else if (checker.scratch) {
    require_sane_output(command);
    std::optional<Scratch> scratch;
    try {
      scratch.emplace(*checker.scratch);
    } catch (const InputError& error) {
      unrun = Attempt{Attempt::Result::inconclusive, error.what()};
    }
    if (scratch)
      return Examiner(checker.workspace, checker.ignores, *scratch, Examiner::For::check)
          .repair(command)
          .given.report;
  }
  const LinkSteps steps{.link = command};
  Report report = diagnose_and_repair(
      steps, resolve_command(steps, library_path_from_environment(), checker.workspace), checker);
  if (unrun) absorb(report, {.complete = false, .findings = {not_run(command.output(), *unrun)}});
  return report;
}

Report check_paths(const Words& paths, Checker& checker) {
  Report all{.witness = Witness::linker};
  Words files;
  std::ranges::remove_copy_if(paths, std::back_inserter(files),
                              [](const std::string& path) { return is_folder(path); });
  for (const Link& link : links_from_paths(files, checker.workspace))
    absorb(all, diagnose(link, checker.ignores));
  for (const std::string& folder : paths) {
    if (is_folder(folder))
      absorb(all, find_build_root(folder) ? check_build(folder, checker) : check_tree(folder, checker));
  }
  settle(all);
  return all;
}

}  // namespace accdoctor
