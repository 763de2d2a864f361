#include "toolchain/link_plan.h"

#include <fmt/format.h>
#include <llvm/Support/FileSystem.h>

#include "support/error.h"
#include "toolchain/plan_steps.h"

namespace accdoctor {

namespace {

/// Another driver's option. Releases differ in what they accept, so this is only a note.
void note_foreign_option(LinkPlan& plan) {
  const bool nvcc = plan.host_driver.kind == DriverKind::nvcc;
  if (plan.host_driver.kind == DriverKind::nvhpc || plan.stand_in ||
      (nvcc && find_option(plan.host_arguments, "*-forward-unknown-*") != nullptr))
    return;
  const Argument* option = find_option(
      plan.host_arguments, nvcc ? "-Wl -fopenmp -fopenacc -fPIC -pthread -rdynamic -Wall -static -pie"
                                : "-acc -acc=* -ta=* -gpu=* -cuda -cudalib* -Mcuda* -mp -mp=*");
  if (option == nullptr) return;
  plan.gaps.push_back({GapKind::remark, plan.host_driver.program,
                       fmt::format("is likely to refuse {}, {}", option->words.front(),
                                   nvcc ? "which belongs behind -Xcompiler or -Xlinker"
                                        : "which is an option of NVHPC's drivers")});
}

void unwrap(LinkPlan& plan, const InputFacts& facts, DriverQueries& queries) {
  if (plan.host_driver.kind == DriverKind::mpi) unwrap_mpi(plan, queries);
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
  unwrap(plan, facts, queries);

  if (plan.host_driver.kind == DriverKind::nvlink) {
    plan_nvlink(plan, queries);
    return plan;
  }
  note_foreign_option(plan);
  if (plan.host_driver.kind == DriverKind::nvcc) unwrap_nvcc(plan, queries);
  // nvcc's -ccbin may be a wrapper too.
  unwrap(plan, facts, queries);
  expand_host_driver(plan, facts, queries);
  for (const Argument& argument : plan.host_arguments) {
    if (argument.role != Role::source) continue;
    if (argument.values.front() != "-" && !llvm::sys::fs::exists(argument.values.front()))
      throw InputError(argument.values.front(), "No such file or directory");
    plan.gaps.push_back({GapKind::unread_input, argument.values.front(),
                         "a source file, whose symbols are not known; compile it first for a full check"});
  }
  return plan;
}

}  // namespace accdoctor
