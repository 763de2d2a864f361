#include "check/checker.h"

#include <algorithm>

#include "check/build.h"
#include "check/merge.h"
#include "check/tree.h"
#include "fix/repair.h"
#include "link/loader.h"
#include "rules/rules.h"
#include "sources/paths.h"
#include "support/system.h"

namespace accdoctor {

Report diagnose_and_repair(const LinkSteps& steps, const Link& link, Checker& checker) {
  Report report = diagnose(link);
  record_repair(report, repair_link(steps, report, {checker.ignored}, checker.workspace), checker.ignored);
  return report;
}

Report check_command(const Command& command, Checker& checker) {
  const LinkSteps steps{.link = command};
  return diagnose_and_repair(
      steps, resolve_command(steps, library_path_from_environment(), checker.workspace), checker);
}

Report check_paths(const Words& paths, Checker& checker) {
  Report all;
  Words files;
  std::ranges::remove_copy_if(paths, std::back_inserter(files),
                              [](const std::string& path) { return is_folder(path); });
  for (const Link& link : links_from_paths(files, checker.workspace)) absorb(all, diagnose(link));
  for (const std::string& folder : paths) {
    if (is_folder(folder))
      absorb(all, find_build_root(folder) ? check_build(folder, checker) : check_tree(folder, checker));
  }
  settle(all);
  return all;
}

}  // namespace accdoctor
