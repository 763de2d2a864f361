#pragma once

#include "output.h"
#include "support/text.h"

namespace accdoctor {

/// Reads the options, runs the subcommand and returns its exit status.
/// `output` keeps what it has learnt of the format, for an error.
int run_command_line(Words words, OutputOptions& output);

}  // namespace accdoctor
