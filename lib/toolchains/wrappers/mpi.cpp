#include <fmt/format.h>

#include "support/error.h"
#include "support/lists.h"
#include "support/permissions.h"
#include "toolchains/plan_steps.h"

namespace accdoctor {
namespace {

void guess_compiler(LinkPlan& plan, const std::string& driver_as, const DriverQueries& queries) {
  const Driver wrapper = plan.host_driver;
  plan.host_driver = gnu_driver(wrapper.language);
  if (find_option(plan.host_arguments, kNvhpcOnlyOptions) != nullptr) {
    plan.host_driver = {NvhpcSpelling(std::nullopt).driver(wrapper.language), DriverKind::nvhpc,
                        wrapper.language};
  }
  plan.host_driver = identify_driver(driver_as).value_or(plan.host_driver);
  plan.gaps.push_back({GapKind::missing_library, wrapper.program,
                       fmt::format("{}, so its compiler and its libraries are not known; taken for {}",
                                   queries.why_unanswered(wrapper.program), plan.host_driver.program)});
}

}  // namespace

void unwrap_mpi(LinkPlan& plan, const std::string& driver_as, DriverQueries& queries) {
  const std::string wrapper = plan.host_driver.program;
  // Open MPI takes -show as well as MPICH and its descendants do.
  const auto printed = find_printed_command(queries.ask(wrapper, {"-show", kPlaceholder}), kPlaceholder);
  if (!printed) {
    guess_compiler(plan, driver_as, queries);
    return;
  }
  std::optional<Driver> driver = identify_driver(printed->program);
  if (!driver) driver = identify_driver(driver_as);
  if (!driver || driver->kind == DriverKind::mpi) {
    throw InputError(wrapper,
                     fmt::format("runs {}, which is not a known compiler driver; name the one that it "
                                 "behaves like with --driver-as",
                                 printed->program));
  }
  // It is the wrapper's own choice, and no data.
  permit_program(printed->program);
  Arguments arguments = parse_arguments(driver->kind, printed->before);
  append(arguments, plan.host_arguments);
  append(arguments, parse_arguments(driver->kind, printed->after));
  for (const Argument& argument : arguments) {
    if (!argument.index && argument.role != Role::option) append(plan.wrapper_words, argument.words);
  }
  plan.host_driver = *driver;
  plan.host_arguments = std::move(arguments);
}

}  // namespace accdoctor
