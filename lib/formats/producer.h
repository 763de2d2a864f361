#pragma once

#include "formats/binary.h"

namespace accdoctor {

enum class Family : uint8_t { unknown, msvc, clang, gcc, cray, ibm, intel, nvcc, nvhpc };
enum class Language : uint8_t { unknown, c, cxx, fortran };

struct Producer {
  Family family = Family::unknown;
  std::optional<Version> version;
  Language language = Language::unknown;
};

std::string_view to_string(Family family);

/// Reads no device image, so an nvcc file gets no version. In a file of mixed origin the family latest in
/// the enumeration wins, with its newest release: every linked file has some GCC start-up code.
Producer identify_producer(const Binary& file);
/// The same, and decompresses a device image for the version of nvcc.
Producer identify_producer_fully(const Binary& file);

/// nvfortran gives each module an empty function that is named after it.
std::set<std::string_view> nvfortran_modules_in(const Binary& file);

/// Its major release; 0 where that is not known, or for another compiler's file.
int clang_release_of(const Binary& file);

}  // namespace accdoctor
