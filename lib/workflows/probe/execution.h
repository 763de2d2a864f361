#pragma once

#include <optional>

#include "toolchains/workspace.h"
#include "gpu/entry.h"
#include "gpu/report.h"
#include "gpu/trace.h"

namespace accdoctor {

/// One run of a user's program, or call into a library, judged.
struct Execution {
  Trace trace;
  std::vector<Check> checks;
  std::vector<Finding> findings;
  Words notes;
  /// The loader got it as far as its own code.
  bool has_loaded = false;

  /// It ended well, and used the GPU.
  [[nodiscard]] bool is_clean() const;
};

struct RunContext {
  Children& children;
  const Tracer& tracer;
  Workspace& workspace;
  std::string gpu;  // its architecture; empty if that is not known
};

/// The binary that a command is about: `./app` for `mpirun -np 4 ./app`. Null for a script.
const Binary* find_own_program(const Words& command, FileStore& store);

Execution run_program(const Words& command, const RunContext& context);

/// `path` is where the entry's library lies now.
Execution call_entry(const EntryPoint& entry, const std::string& path, const RunContext& context);

}  // namespace accdoctor
