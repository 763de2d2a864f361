#pragma once

#include "support/text.h"

namespace accdoctor {

/// Reads the options, runs the subcommand and returns its exit status.
int run_command_line(Words words);

}  // namespace accdoctor
