#pragma once

#include <map>
#include <string>

#include "toolchain/command.h"

namespace accdoctor {

/// Files in the scratch folder, by the real path of the user's file that each stands for.
using StandIns = std::map<std::string, std::string>;

/// The words of a command that writes `output` and none of its other files (maps, dependency lists, Fortran
/// modules, kept intermediates) outside `scratch`, and that reads the stand-ins.
Words words_aside(const Command& command, const std::string& output, const std::string& scratch,
                  const StandIns& stand_ins = {});

/// The command that only compiles this source of a link command.
Command compile_step(const Command& link, const Argument& source);

}  // namespace accdoctor
