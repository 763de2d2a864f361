#pragma once

#include "support/extras.h"
#include "toolchains/command.h"
#include "toolchains/linker.h"
#include "toolchains/runtimes.h"

namespace accdoctor {

struct LinkerWord {
  std::string text;
  std::optional<size_t> argument;  // the argument of the user's command that it came from
};

/// A word of the command at which a tool stops.
struct Refusal {
  std::string tool;
  std::string word;
  std::optional<size_t> argument;  // none for a response file
  /// The words to write in its place, which may be none. Unset if only the user can tell what was meant.
  std::optional<Words> instead;
  /// The driver that has such an option, if that is known.
  const DriverKind* meant_for = nullptr;
};

/// What a command would run, once its wrappers and drivers have added their parts.
struct LinkPlan {
  Driver host_driver;  // the one that starts the linker
  Arguments host_arguments;
  Words wrapper_words;  // the libraries that an MPI wrapper adds
  Linker linker;
  Words library_path;  // what nvcc puts on LD_LIBRARY_PATH for it
  std::vector<LinkerWord> linker_words;
  /// `host_driver` only stands in for a compiler that is not known, and so is not asked.
  bool stand_in = false;
  /// The driver printed that line. Otherwise it comes from built-in knowledge, without start-up files, and
  /// `assumed_runtimes` stand in for the libraries that are not known.
  bool derived = false;
  std::vector<RuntimeId> assumed_runtimes;
  /// What its start-up code calls, if the driver adds a `main` for a Fortran main program.
  std::string_view main_program;
  /// It may load either LTO plugin, whatever it prints.
  bool may_load_plugins = false;
  bool device_link_only = false;
  Extras extras;
  std::vector<Refusal> refusals;
  std::vector<Gap> gaps;
};

/// What the inputs say about the machine and the compiler, for when no driver can be asked.
struct InputFacts {
  Machine machine = Machine::x86_64;
  /// The files are for another processor than this machine's drivers build for.
  bool foreign = false;
  Files files;  // those that the command names
};

/// The compiler that a command runs, behind any wrapper.
const DriverKind& compiler_of(const Command& command);

LinkPlan plan_link(const Command& command, const InputFacts& facts, DriverQueries& queries);

/// A link command, and the device link that would run before it.
struct LinkSteps {
  std::optional<Command> device_link;
  Command link;
  /// Runtimes that further words will link, from files that are not on this machine.
  std::vector<RuntimeId> unseen_runtimes;
  /// The real linker has missed symbols in this very link, so they lie in nothing that was not read.
  bool was_refused = false;
};

std::vector<Words> commands_of(const LinkSteps& steps);

/// The user's argument that holds a word which `tool` has really refused.
std::optional<Refusal> locate_refusal(const Command& command, const std::string& tool,
                                      const std::string& word);

}  // namespace accdoctor
