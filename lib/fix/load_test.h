#pragma once

#include <string>

#include "binary/binary.h"
#include "fix/scratch.h"

namespace accdoctor {

struct LoadSettings {
  std::string probe;  // the program that calls dlopen; empty if it is not installed
  bool keeps_library_path = false;
  /// Symbols and libraries whose absence the user has chosen to ignore.
  Words ignored_names;
};

/// Has the real loader load a program or a shared object, in a child process, without starting the program.
/// What is absent by design, the GPU driver and a host program's symbols, is excused in `notes`.
bool loads(const Binary& file, const std::string& path, const LoadSettings& settings, Scratch& scratch,
           Words& notes);

}  // namespace accdoctor
