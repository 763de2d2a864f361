#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "binary/references.h"
#include "toolchain/compile_command.h"

namespace accdoctor {

enum class Severity : uint8_t { note, warning, error };
enum class Stage : uint8_t { none, link, load, run };
enum class FixKind : uint8_t { link, compile, source, environment };
enum class Confidence : uint8_t { documented, derived, verified };

/// A change to the link command, in its driver's own spelling.
struct LinkEdit {
  Words flags;                   // go right after the driver
  std::vector<Words> libraries;  // go after the last input
  std::vector<size_t> removed;   // arguments of the command
  std::string driver;            // replaces the driver, and the options that only the old one knows
  Words device_link;             // an `nvcc -dlink` to run first, still without its output
};

/// Objects that must be compiled again.
struct CompileEdit {
  CompileNeed need;
  Files objects;
};

struct Fix {
  FixKind kind = FixKind::link;
  std::string description;
  Confidence confidence = Confidence::derived;
  std::string snippet;
  /// The first fix of a finding that has one goes into the repaired link, which becomes its `commands`.
  std::optional<LinkEdit> edit;
  std::vector<Words> commands;
  /// `fix` tries it where it knows how the objects were compiled.
  std::optional<CompileEdit> recompile;
};

struct FindingSymbol {
  std::string name;
  bool on_device = false;
  std::vector<Place> referenced_by;
};

struct Finding {
  std::string rule;
  Severity severity = Severity::error;
  Stage fails_at = Stage::link;
  /// Reads on from the first of `files`: "a.o: " + message.
  std::string message;
  Words details;
  Words files;
  std::vector<FindingSymbol> symbols;
  std::vector<Fix> fixes;
};

struct Report {
  bool complete = true;
  bool may_fail = false;  // for a reason that is too doubtful for a finding
  std::vector<Finding> findings;
  std::vector<Words> link_commands;
};

std::string_view to_string(Severity severity);
std::string_view to_string(Stage stage);
std::string_view to_string(FixKind kind);
std::string_view to_string(Confidence confidence);

}  // namespace accdoctor
