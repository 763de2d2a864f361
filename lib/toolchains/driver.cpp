#include "toolchains/driver.h"

#include <array>

#include "support/system.h"

namespace accdoctor {
namespace {

struct KnownDriver {
  std::string_view names;
  DriverKind kind;
  Language language;
};

// Clang and Flang take GCC's options and print their link line the same way.
constexpr std::array kDrivers{
    KnownDriver{"gcc cc clang", DriverKind::gnu, Language::c},
    KnownDriver{"g++ c++ clang++", DriverKind::gnu, Language::cxx},
    KnownDriver{"gfortran f95 flang flang-new", DriverKind::gnu, Language::fortran},
    KnownDriver{"nvcc", DriverKind::nvcc, Language::cxx},
    KnownDriver{"nvc pgcc", DriverKind::nvhpc, Language::c},
    KnownDriver{"nvc++ pgc++ pgCC pgcpp", DriverKind::nvhpc, Language::cxx},
    KnownDriver{"nvfortran pgfortran pgf90 pgf95 pgf77", DriverKind::nvhpc, Language::fortran},
    KnownDriver{"mpicc mpigcc", DriverKind::mpi, Language::c},
    KnownDriver{"mpicxx mpic++ mpiCC mpigxx", DriverKind::mpi, Language::cxx},
    KnownDriver{"mpifort mpif90 mpif77 mpifc", DriverKind::mpi, Language::fortran},
    KnownDriver{"CC", DriverKind::cray, Language::cxx},
    KnownDriver{"ftn", DriverKind::cray, Language::fortran},
    KnownDriver{"ld ld.bfd ld.gold gold ld.lld ld.mold mold", DriverKind::linker, Language::c},
    KnownDriver{"nvlink", DriverKind::nvlink, Language::cxx},
};

std::string plain_name(const std::string& program) {
  std::string name = file_name(program);
  if (matches("mpi*.*", name)) name.erase(name.find('.'));
  if (const size_t dash = name.find_last_not_of("0123456789.");
      dash != std::string::npos && name[dash] == '-') {
    name.erase(dash);
  }
  if (matches("*-linux-*", name)) name.erase(0, name.rfind('-') + 1);
  return name;
}

}  // namespace

std::optional<Driver> identify_driver(const std::string& program) {
  const std::string name = plain_name(program);
  // On a Cray, cc is a wrapper around whichever compiler is loaded.
  if (name == "cc" && !environment_variable("CRAYPE_VERSION").empty())
    return Driver{program, DriverKind::cray, Language::c};
  for (const KnownDriver& known : kDrivers) {
    if (matches(known.names, name)) return Driver{program, known.kind, known.language};
  }
  return std::nullopt;
}

bool is_clang(const Driver& driver) { return matches("*clang* *flang*", file_name(driver.program)); }

Driver gnu_driver(Language language) {
  if (language == Language::fortran) return {"gfortran", DriverKind::gnu, language};
  return {language == Language::cxx ? "g++" : "gcc", DriverKind::gnu, language};
}

bool is_launcher(const std::string& program) { return matches("ccache sccache distcc", file_name(program)); }

}  // namespace accdoctor
