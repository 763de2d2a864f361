#include "support/error.h"
#include "support/permissions.h"
#include "toolchains/host_driver.h"
#include "toolchains/nvhpc/nvhpc.h"
#include "toolchains/wrappers/wrappers.h"

namespace accdoctor {
namespace {

void guess_compiler(LinkPlan& plan, const std::string& driver_as, const DriverQueries& queries) {
  const Driver wrapper = plan.host_driver;
  plan.host_driver = driver_for(drivers::gcc, wrapper.language);
  if (find_option(plan.host_arguments, kNvhpcOnlyOptions) != nullptr) {
    plan.host_driver = {NvhpcSpelling(std::nullopt).driver(wrapper.language), &drivers::nvhpc,
                        wrapper.language};
  }
  plan.host_driver = identify_driver(driver_as).value_or(plan.host_driver);
  plan.gaps.push_back({GapKind::missing_library, wrapper.program,
                       fmt::format("{}, so its compiler and its libraries are not known; taken for {}",
                                   queries.why_unanswered(wrapper.program), plan.host_driver.program)});
}

void unwrap_mpi(LinkPlan& plan, const Command& command, const InputFacts& /*facts*/, DriverQueries& queries) {
  const std::string& driver_as = command.driver_as;
  const std::string wrapper = plan.host_driver.program;
  // Open MPI takes -show as well as MPICH and its descendants do.
  const auto printed = find_printed_command(queries.ask(wrapper, {"-show", kPlaceholder}), kPlaceholder);
  if (!printed) {
    guess_compiler(plan, driver_as, queries);
    return;
  }
  std::optional<Driver> driver = identify_driver(printed->program);
  if (!driver) driver = identify_driver(driver_as);
  if (!driver || driver->kind == &drivers::mpi) {
    throw InputError(wrapper,
                     fmt::format("runs {}, which is not a known compiler driver; name the one that it "
                                 "behaves like with --driver-as",
                                 printed->program));
  }
  // It is the wrapper's own choice, and no data.
  permit_program(printed->program);
  Arguments arguments = parse_arguments(driver->kind->syntax, printed->before);
  append(arguments, plan.host_arguments);
  append(arguments, parse_arguments(driver->kind->syntax, printed->after));
  for (const Argument& argument : arguments) {
    if (!argument.index && argument.role != Role::option) append(plan.wrapper_words, argument.words);
  }
  plan.host_driver = *driver;
  plan.host_arguments = std::move(arguments);
}

}  // namespace

const DriverKind drivers::mpi{
    .title = "an MPI wrapper",
    .c_names = "mpicc mpigcc",
    .cxx_names = "mpicxx mpic++ mpiCC mpigxx",
    .fortran_names = "mpif90 mpifort mpif77 mpifc",
    .unwrap = unwrap_mpi,
    .is_wrapper = true,
    .vetting_words = "-Wl,--version",
    .passed_variables = "OMPI_CPPFLAGS OMPI_CFLAGS OMPI_CXXFLAGS OMPI_FCFLAGS OMPI_LDFLAGS OMPI_LIBS"};

extern const Toolchain kWrappers{.drivers = {&drivers::mpi, &drivers::cray}, .complete = judge_mpi_use};

}  // namespace accdoctor
