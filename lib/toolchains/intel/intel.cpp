#include "support/system.h"
#include "toolchains/host_driver.h"
#include "toolchains/link_fixes.h"
#include "toolchains/llvm/llvm.h"

namespace accdoctor {
namespace {

constexpr RuntimeId kFortran{"intel_fortran"}, kSupport{"intel_support"};

// A user's own routines start with for_ too, so only the runtime's usual ones are listed.
constexpr std::array kRuntimes{
    Runtime{
        kFortran, Supplier::library, "Intel's Fortran runtime",
        "for_set_reentrancy for_set_fpe_ for_rtl_* for_write_seq_* for_write_int_* for_read_seq_* "
        "for_read_int_* for_*alloc_allocatable for_stop_core* for_iargc for_check_mult_overflow* for_cpystr",
        "", "ifcore ifcoremt* ifport", "", "", "MAIN__"},
    Runtime{kSupport, Supplier::library, "Intel's support libraries", "__svml_* _intel_fast_* __intel_*", "",
            "irc irc_s svml imf intlc ipgo", "", ""},
};

// From the help of ifx 2026.2. Those in the last row start as other options do.
constexpr std::array kOptions{
    OptionRow{"-fp-model -fp-speculation -fpscomp", Arity::value},
    OptionRow{"-mcmodel", Arity::optional},
    OptionRow{"-qopt-report -gen-interfaces", Arity::optional, Effect::uncontained},
    OptionRow{"-Fa* -Fo* -Qlocation* -Qinstall -Qoption*", Arity::flag, Effect::uncontained},
    OptionRow{"-list -keep -gen-dep -diag-file* -qopt-report=* -qopt-report?*", Arity::flag,
              Effect::leaves_files},
    OptionRow{"-zero -unroll* -x[A-Z]* -xhost -xco* -xavx* -xsse* -x*lake* -x*rapids -x*well"},
};

constexpr std::string_view kModeFlags =
    "-shared -static -static-intel -shared-intel -r -pie -no-pie -fPIC -fpic -pthread -threads -nothreads "
    "-qopenmp -qopenmp-* -fopenmp -fiopenmp -qmkl -qmkl=* -coarray -nofor-main -cxxlib -nostdlib "
    "-nodefaultlibs -nostartfiles -fuse-ld=bfd -fuse-ld=gold -fuse-ld=lld";

void read_mode(LinkPlan& plan, const InputFacts& /*facts*/) {
  if (find_option(plan.host_arguments, "-nofor-main -shared") == nullptr)
    plan.main_program = runtime(kFortran).main_program;
}

std::optional<PrintedCommand> ask_ifx(LinkPlan& plan, DriverQueries& queries) {
  Words question = mode_flags(plan.host_arguments, kModeFlags);
  append(question, Words{"-dryrun", kPlaceholder});
  const std::string answer = queries.ask(plan.host_driver.program, question).value_or("");
  // It prints each word on a line of its own.
  std::optional<PrintedCommand> printed = find_printed_command(replaced(answer, "\\\n", " "), kPlaceholder);
  if (!printed || !is_linker_program(printed->program)) return std::nullopt;
  plan.linker = choose_linker(plan.host_arguments, printed->program, {});
  return printed;
}

Words assume_libraries(LinkPlan& plan) {
  append(plan.assumed_runtimes, std::array{kFortran, kSupport});
  if (find_option(plan.host_arguments, "-qopenmp* -fopenmp -fiopenmp") != nullptr)
    plan.assumed_runtimes.push_back(runtime_ids::llvm_openmp);
  return split(find_option(plan.host_arguments, "-cxxlib*") == nullptr ? "-lm -ldl" : "-lstdc++ -lm -ldl",
               ' ');
}

const DriverKind kIfx{.title = "Intel",
                      .fortran_names = "ifx",
                      .prepare = read_mode,
                      .print_link = ask_ifx,
                      .assume_libraries = assume_libraries,
                      .takes_common_options = true,
                      .can_cross_compile = false,
                      .main_object = "for_main.o",
                      .no_main_option = "-nofor-main",
                      .module_option = "-module"};

std::vector<LibraryFolder> runtime_folders(Machine /*machine*/) {
  const std::optional<std::string> ifx = find_program("ifx");
  if (!ifx) return {};
  return {{in_folder(folder_of(folder_of(real_path(*ifx))), "lib"), LibraryFolder::Rank::runtimes_only}};
}

std::vector<Fix> link_with_ifx(const Link& link, const Runtime& owner, const Files& users) {
  if (link.plan.host_driver.kind == &kIfx && owner.id == runtime_ids::llvm_openmp)
    return add_to_link(link, users, {AddOptions{{"-qopenmp"}, Receiver::compiler}});
  const auto defines = [&](std::string_view name) {
    return any_of(link.objects, [&](const Binary* file) { return file->defines(name); });
  };
  if (owner.id != kFortran || link.subject != Subject::command || !defines(owner.main_program) ||
      defines("main"))
    return {};
  Fix fix{.description = "link with ifx, whose for_main.o starts its Fortran program"};
  if (link.command && link.command->driver.kind->takes_common_options) fix.remedies = {UseDriver{"ifx"}};
  return {fix};
}

}  // namespace

extern const Toolchain kIntel{.drivers = {&kIfx},
                              .producer = Family::intel,
                              .options = kOptions,
                              .runtimes = kRuntimes,
                              .library_folders = runtime_folders,
                              .link_runtime = link_with_ifx};

}  // namespace accdoctor
