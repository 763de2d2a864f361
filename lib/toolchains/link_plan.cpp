#include "toolchains/link_plan.h"

#include <fmt/format.h>
#include <llvm/Support/FileSystem.h>

#include "support/error.h"
#include "toolchains/plan_steps.h"
#include "toolchains/refusals.h"

namespace accdoctor {

namespace {

void unwrap(LinkPlan& plan, const Command& command, const InputFacts& facts, DriverQueries& queries) {
  if (plan.host_driver.kind == DriverKind::mpi) unwrap_mpi(plan, command.driver_as, queries);
  if (plan.host_driver.kind == DriverKind::cray) unwrap_cray(plan, facts, queries);
}

}  // namespace

LinkPlan plan_link(const Command& command, const InputFacts& facts, DriverQueries& queries) {
  LinkPlan plan{.host_driver = command.driver, .host_arguments = command.arguments};
  if (command.unknown_wrapper) {
    plan.gaps.push_back(
        {GapKind::driver_libraries, command.program.back(),
         fmt::format("taken for {}; the libraries that it adds are not known", command.driver.program)});
  }
  unwrap(plan, command, facts, queries);

  if (plan.host_driver.kind == DriverKind::nvlink) {
    plan_nvlink(plan, queries);
    return plan;
  }
  if (!command.unknown_wrapper) plan.refusals = foresee_refusals(plan, command);
  if (plan.host_driver.kind == DriverKind::nvcc) unwrap_nvcc(plan, queries);
  // nvcc's -ccbin may be a wrapper too.
  unwrap(plan, command, facts, queries);
  expand_host_driver(plan, facts, queries);
  for (const Argument& argument : plan.host_arguments) {
    if (argument.role != Role::source) continue;
    if (argument.values.front() != "-" && !llvm::sys::fs::exists(argument.values.front()))
      throw InputError(argument.values.front(), "No such file or directory");
    plan.gaps.push_back({GapKind::unread_input, argument.values.front(),
                         "is a source file, whose symbols are not known", "Compile it first."});
  }
  return plan;
}

}  // namespace accdoctor
