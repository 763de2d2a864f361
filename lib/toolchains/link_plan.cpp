#include "toolchains/link_plan.h"

#include "support/error.h"
#include "support/system.h"
#include "toolchains/host_driver.h"
#include "toolchains/toolchain.h"

namespace accdoctor {

namespace {

/// An MPI wrapper may run Cray's.
void unwrap_wrappers(LinkPlan& plan, const Command& command, const InputFacts& facts,
                     DriverQueries& queries) {
  for (int left = 2; left > 0 && plan.host_driver.kind->is_wrapper; --left)
    plan.host_driver.kind->unwrap(plan, command, facts, queries);
}

}  // namespace

LinkPlan plan_link(const Command& command, const InputFacts& facts, DriverQueries& queries) {
  LinkPlan plan{.host_driver = command.driver, .host_arguments = command.arguments};
  if (command.unknown_wrapper) {
    plan.gaps.push_back(
        {GapKind::driver_libraries, command.program.back(),
         fmt::format("taken for {}; the libraries that it adds are not known", command.driver.program)});
  }
  unwrap_wrappers(plan, command, facts, queries);
  for (const Toolchain* toolchain : all_toolchains()) {
    if (toolchain->foresee_refusals != nullptr && !command.unknown_wrapper)
      append(plan.refusals, toolchain->foresee_refusals(plan, command));
  }
  const DriverKind& kind = *plan.host_driver.kind;
  if (kind.unwrap != nullptr) kind.unwrap(plan, command, facts, queries);
  if (kind.runs_no_linker) return plan;
  // The compiler that it runs may be a wrapper too.
  unwrap_wrappers(plan, command, facts, queries);
  expand_host_driver(plan, facts, queries);
  for (const Argument& argument : plan.host_arguments) {
    if (argument.role != Role::source) continue;
    if (argument.values.front() != "-" && !exists(argument.values.front()))
      throw InputError(argument.values.front(), "No such file or directory");
    plan.gaps.push_back({GapKind::unread_input, argument.values.front(),
                         "is a source file, whose symbols are not known", "Compile it first."});
  }
  return plan;
}

std::optional<Refusal> locate_refusal(const Command& command, const std::string& tool,
                                      const std::string& word) {
  const auto argument = find_if(command.arguments, [&](const Argument& one) {
    return contains(one.words, word) || contains(one.values, word);
  });
  if (argument == command.arguments.end()) return std::nullopt;
  const DriverKind& kind = *command.driver.kind;
  const std::optional<Driver> refuser = identify_driver(tool);
  const bool is_respelt = refuser && refuser->kind == &kind && kind.respell != nullptr;
  return Refusal{tool, word, argument->index, is_respelt ? kind.respell(*argument) : std::nullopt};
}

std::vector<Words> commands_of(const LinkSteps& steps) {
  std::vector<Words> commands;
  if (steps.device_link) commands.push_back(steps.device_link->words());
  commands.push_back(steps.link.words());
  return commands;
}

const DriverKind& compiler_of(const Command& command) {
  LinkPlan plan{.host_driver = command.driver, .host_arguments = command.arguments};
  DriverQueries queries;
  unwrap_wrappers(plan, command, {}, queries);
  return *plan.host_driver.kind;
}

}  // namespace accdoctor
