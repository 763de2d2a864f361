#include "toolchain/link_plan.h"

#include <fmt/format.h>

#include "toolchain/plan_steps.h"

namespace accdoctor {

LinkPlan plan_link(const Command& command, const InputFacts& facts, DriverQueries& queries) {
  LinkPlan plan{.host_driver = command.driver, .host_arguments = command.arguments};
  if (command.unknown_wrapper) {
    plan.gaps.push_back(
        {GapKind::driver_libraries, command.program.back(),
         fmt::format("taken for {}; the libraries that it adds are not known", command.driver.program)});
  }
  if (plan.host_driver.kind == DriverKind::mpi) unwrap_mpi(plan, queries);
  if (plan.host_driver.kind == DriverKind::nvcc) unwrap_nvcc(plan, queries);
  expand_host_driver(plan, facts, queries);
  for (const Argument& argument : plan.host_arguments) {
    if (argument.role != Role::source) continue;
    plan.gaps.push_back({GapKind::unread_input, argument.values.front(),
                         "a source file, whose symbols are not known; compile it first for a full check"});
  }
  return plan;
}

}  // namespace accdoctor
