#pragma once

#include "toolchains/linker.h"
#include "toolchains/queries.h"

namespace accdoctor {

/// The processor of this machine's own programs. Under an emulator it is not accdoctor's.
Machine this_machine();
/// The PT_INTERP of those programs.
const std::string& usual_loader();

/// Where the linker and the loader look when nothing else is said.
Words system_library_folders(Machine machine);
/// The newest GCC's own folder, which holds libgcc, libstdc++.so and libgfortran.so.
Words gcc_library_folders(Machine machine);

// Each distribution builds GNU ld with defaults of its own, so it is asked. A table serves where it cannot
// be.

/// mold's is not in its file as text.
void ask_release(Linker& linker, DriverQueries& queries);
/// Few links depend on it, so ask_release does not start GNU ld.
std::optional<Version> gnu_ld_release(const Linker& linker, DriverQueries& queries);
/// The folders that -l searches after the -L ones. A leading = stands for the sysroot.
Words default_library_folders(const Linker& linker, Machine machine, DriverQueries& queries);
/// The one that it takes without --sysroot; empty for none.
std::string default_sysroot(const Linker& linker, DriverQueries& queries);
/// Whether -rpath makes DT_RUNPATH rather than DT_RPATH. `library` is any shared library for its processor.
bool writes_runpath(const Linker& linker, const std::string& library, DriverQueries& queries);

}  // namespace accdoctor
