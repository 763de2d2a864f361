#pragma once

#include <deque>

#include "builds/build_system.h"
#include "builds/cmake/syntax.h"

namespace accdoctor {

struct CMakeFile {
  std::string path;  // its real one
  std::vector<CMakeCall> calls;
  /// How often the project reads it.
  size_t readings = 0;
  /// Whether it is in the source folder, and not generated or fetched.
  bool is_own = false;
};

/// One run of a command, or of the block that it opens.
struct Frame {
  enum class Kind : uint8_t { command, branch, loop, routine, include, folder };

  Kind kind = Kind::command;
  const CMakeFile* file = nullptr;
  const CMakeCall* call = nullptr;
  /// Where the command or its whole block ends.
  size_t end = 0;
  /// Tells one run from another. The branches of an `if` share it.
  size_t run = 0;
  size_t branch = 0;
  /// The branch's own condition; the file that is included.
  Words condition;
  const CMakeFile* entered = nullptr;

  /// Whether the text within it serves others too, or may not be edited.
  [[nodiscard]] bool is_closed() const;
};

/// A command as the project may run it.
struct Statement {
  /// From the top CMakeLists.txt down to the command itself.
  std::vector<const Frame*> frames;
  Words words;
  /// The CMakeLists.txt whose folder it runs in.
  const CMakeFile* lists = nullptr;
  /// How many return() commands could have passed over it.
  size_t returns = 0;
  size_t order = 0;

  [[nodiscard]] const CMakeCall& call() const { return *frames.back()->call; }
  [[nodiscard]] const std::string& name() const { return call().name; }
  [[nodiscard]] const std::string& file() const { return frames.back()->file->path; }
};

/// A project's commands in the order of running, through every branch of each `if`. Nothing is run. The
/// end of each CMakeLists.txt is a statement too, named "end".
struct ListsOutline {
  std::deque<Statement> statements;
  std::deque<Frame> frames;
  std::map<std::string, CMakeFile> files;
};

/// It covers `lists` even where the way to that file is not known. Throws UncertainPlace beyond 500,000
/// commands.
ListsOutline read_outline(const Build& build, const std::string& lists, BuildFiles& files);

/// How many frames they have in common.
size_t shared_depth(const Statement& one, const Statement& other);
/// Whether they are in two branches of one `if`.
bool are_exclusive(const Statement& one, const Statement& other);

}  // namespace accdoctor
