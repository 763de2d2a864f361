#pragma once

#include <string>

#include "trial/aside.h"
#include "trial/scratch.h"

namespace accdoctor {

/// Throws InputError if the command would write over a source, an input or a file of the build.
void require_harmless(const Command& command, const std::string& scratch);

/// Runs the command for real, so that it leaves all its files. If it fails or is interrupted, the old output
/// comes back. Returns whether it succeeded.
bool run_for_real(const Command& command, const StandIns& stand_ins, Scratch& scratch);

}  // namespace accdoctor
