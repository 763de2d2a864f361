#pragma once

#include "toolchains/command.h"
#include "trial/scratch.h"

namespace accdoctor {

/// Files in the scratch folder, by the real path of the user's file that each stands for.
using StandIns = std::map<std::string, std::string>;

/// A command that writes nothing outside a scratch folder.
struct Aside {
  Words words;
  /// Why it must not run after all; empty if it may. It reads on from "since ".
  std::string obstacle;
  /// The further files that the real command's options name to write.
  Words side_files;
  /// Options that the try leaves out or stops at, with any path in the scratch folder, for the tools to vet.
  Words untried;
  /// A folder that such an option needs, and that does not exist.
  std::string absent_folder;
  /// The real output would name files beside it, such as coverage notes.
  bool lacks_parts = false;
  /// The programs, folders and files by which options choose the compiler or the linker that runs.
  Words chosen_tools;
};

/// It writes `output`, puts or leaves out its other files by the option tables, and reads the stand-ins.
Aside put_aside(const Command& command, const std::string& output, const std::string& scratch,
                const StandIns& stand_ins = {});

/// The command as it is, but for the stand-ins, and without running its output.
Words with_stand_ins(const Command& command, const StandIns& stand_ins);

/// The variables through which a tool would write elsewhere, or get options that were not looked at.
std::string writing_variables();

/// Throws InputError for a command whose output must not be replaced.
void require_sane_output(const Command& command);

/// The same words or, if the system would not take so many, the program with a response file.
Words within_system_limit(const Words& words, const std::string& file);

/// Throws InputError if the command would write over a source, an input or a file of the build.
void require_harmless(const Command& command, const std::string& scratch);

/// Runs the command for real, so that it leaves all its files. If it fails or is interrupted, the old output
/// comes back. Returns whether it succeeded.
bool run_for_real(const Command& command, const StandIns& stand_ins, Scratch& scratch);

}  // namespace accdoctor
