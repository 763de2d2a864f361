#include "toolchains/intel/intel.h"

#include "toolchains/wrappers/wrappers.h"

namespace accdoctor {
namespace {

// A user's own routines start with for_ too, so only the runtime's usual ones are listed.
constexpr std::array kIntelRuntimes{
    Runtime{runtime_ids::intel_coarrays, Supplier::library, "Intel's runtime for coarrays", "for_rtl_ICAF_*",
            "", "icaf", "", ""},
    Runtime{
        runtime_ids::intel_fortran, Supplier::library, "Intel's Fortran runtime",
        "for_set_reentrancy for_set_fpe_ for_rtl_* for_write_seq* for_write_int_* for_write_dir* "
        "for_read_seq* for_read_int_* for_read_dir* for_*alloc_allocatable* for_stop_core* for_iargc "
        "for_check_mult_overflow* for_cpystr for_cpstr* for_realloc_lhs for_emit_diagnostic "
        "for_array_copy_in for_array_copy_out for_f90_* for_CFI_*",
        "for_open for_close for_inquire for_rewind for_flush for_trim for_len_trim for_concat for_adjustl "
        "for_allocate* for_deallocate* for_random_* for_system_clock_* for_cpusec* for_date_and_time",
        "ifcore ifcoremt* ifport", "", "", "MAIN__"},
    Runtime{runtime_ids::intel_support, Supplier::library, "Intel's support libraries",
            "__svml_* _intel_fast_* __intel_* __libm_sse2_* __libirc_*", "",
            "irc irc_s svml imf intlc ipgo irng", "", ""},
    Runtime{runtime_ids::sycl, Supplier::library, "the SYCL runtime",
            "_ZN4sycl3_V1* _ZNK4sycl3_V1* _ZT[VIS]N4sycl3_V1* __sycl_register_lib __sycl_unregister_lib", "",
            "sycl", "", ""},
};

constexpr std::string_view kIntelProcessorOptions =
    "-x[A-Z]* -xhost -xco[mr]* -xavx* -xsse* -x*lake* -x*rapids -x*well";

// From the help of ifx 2026.2 and icx 2025.3. Those in the last two rows start as other options do.
constexpr std::array kIntelOptions{
    OptionRow{"-fp-model -fp-speculation -fpscomp -fsycl-default-sub-group-size", Arity::value},
    OptionRow{"-mcmodel", Arity::optional},
    OptionRow{"-prof-dir -prof-file -pch-use", Arity::value, Effect::reads},
    OptionRow{"-Xsycl-target-* -Xs -mllvm-lto", Arity::separate, Effect::passes_on},
    OptionRow{"-gcc-name -gxx-name -gnu-prefix -cxxlib=* -fpp-name*", Arity::flag, Effect::chooses_tool},
    OptionRow{"-qopt-report -gen-interfaces", Arity::optional, Effect::uncontained},
    OptionRow{"-Fa* -Fo* -Qlocation* -Qinstall -Qoption*", Arity::flag, Effect::uncontained},
    OptionRow{"-list -keep -gen-dep -diag-file* -qopt-report=* -qopt-report?*", Arity::flag,
              Effect::leaves_files},
    OptionRow{"-zero -logo -unroll*"},
    OptionRow{kIntelProcessorOptions},
};

std::vector<Refusal> refused_intel_options(const LinkPlan& plan, const Command& command) {
  const Driver& driver = plan.host_driver;
  std::vector<Refusal> refusals;
  // Behind a wrapper that gave no answer, the compiler is a guess.
  if (!driver.kind->refuses_unknown_options || plan.stand_in || !plan.gaps.empty() ||
      command.driver.kind == &drivers::cray)
    return refusals;
  for (auto argument = command.arguments.begin(); argument != command.arguments.end(); ++argument) {
    // They take Intel's processors for the language of the files that follow.
    const bool names_no_language =
        matches(kIntelProcessorOptions, argument->name) &&
        contains(std::span(argument, command.arguments.end()), Role::input, &Argument::role);
    if (matches(kIntelOnlyOptions, argument->name) || names_no_language ||
        (driver.kind == &drivers::gcc && argument->name == "-fsycl"))
      refusals.push_back({driver.program, argument->name, argument->index, Words{}, &drivers::icx});
  }
  return refusals;
}

const Argument* static_intel_option(const LinkPlan& plan, std::string_view library) {
  return matches("-lmkl_* -liomp5", library) ? find_option(plan.host_arguments, "-static-intel -fast")
                                             : nullptr;
}

}  // namespace

extern const Toolchain kIntel{.drivers = {&drivers::ifx, &drivers::icx, &drivers::intel_classic},
                              .producer = Family::intel,
                              .options = kIntelOptions,
                              .runtimes = kIntelRuntimes,
                              .library_folders = intel_library_folders,
                              .foresee_refusals = refused_intel_options,
                              .link_runtime = link_intel_runtime,
                              .option_for_archive = static_intel_option,
                              .before_host_link = note_ipo_objects,
                              .complete = note_intel_device_code};

}  // namespace accdoctor
