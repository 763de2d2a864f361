#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "formats/producer.h"

namespace accdoctor {

enum class DriverKind : uint8_t { gnu, nvcc, nvhpc, mpi, cray, linker, nvlink };

struct Driver {
  std::string program;  // as the command spells it
  DriverKind kind = DriverKind::gnu;
  Language language = Language::c;
};

/// Knows paths, target prefixes and version suffixes: /usr/bin/x86_64-linux-gnu-g++-12, mpicc.mpich.
std::optional<Driver> identify_driver(const std::string& program);

bool is_clang(const Driver& driver);

/// GCC's driver for a language.
Driver gnu_driver(Language language);

/// A program that only passes its arguments on to the compiler, such as ccache.
bool is_launcher(const std::string& program);

}  // namespace accdoctor
