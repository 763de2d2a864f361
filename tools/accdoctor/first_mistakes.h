#pragma once

#include <CLI/CLI.hpp>

#include "support/text.h"

namespace accdoctor {

/// Turns `help`, `help NAME` and `explain SUBCOMMAND` into the arguments that print what they ask for.
Words with_help_spelt_out(Words words, const CLI::App& app);

/// For `words` that start with no subcommand: throws InputError if the first is no file, and nearly is one.
void refuse_mistyped_subcommand(const Words& words, const CLI::App& app);

/// Throws InputError with the right command line if `words`, which start with a subcommand, have a build
/// tool in place of a link command, or a command without --. Until they fail to parse, a file of the
/// command's name is taken to be meant.
void refuse_misplaced_command(const Words& words, const CLI::App& app, bool parse_failed);

}  // namespace accdoctor
