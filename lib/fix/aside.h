#pragma once

#include <map>
#include <optional>
#include <string>

#include "toolchain/command.h"

namespace accdoctor {

/// Files in the scratch folder, by the real path of the user's file that each stands for.
using StandIns = std::map<std::string, std::string>;

/// The words of a command that writes `output` and none of its other files (maps, dependency lists, Fortran
/// modules, kept intermediates) outside `scratch`, and that reads the stand-ins.
Words words_aside(const Command& command, const std::string& output, const std::string& scratch,
                  const StandIns& stand_ins = {});

/// Throws InputError for a command whose output is not known, or must not be replaced.
void require_redirectable(const Command& command);

/// A Fortran module in the current folder that differs from the one just compiled into `scratch`. The real
/// command would have replaced it, and a try reads it first.
std::optional<std::string> find_shadowing_module(const Command& command, const std::string& scratch);

/// The same words or, if the system would not take so many, the program with a response file.
Words within_system_limit(const Words& words, size_t program_words, const std::string& file);

/// The command that only compiles this source of a link command.
Command compile_step(const Command& link, const Argument& source);

}  // namespace accdoctor
