#pragma once

#include "support/process.h"

namespace accdoctor {

/// The links in a line of a build file or a log: the commands between its `&&` and `;` that take objects or
/// libraries, without launchers and redirections. A `cd` sets the folder. Nothing is expanded or run.
std::vector<PlacedCommand> links_in_line(std::string_view line);

/// The folder of `cmake --build` or `make -C`; empty for other words.
std::string folder_to_build(const Words& words);

/// What follows -o; empty if nothing does.
std::string named_output(const Words& command);

}  // namespace accdoctor
