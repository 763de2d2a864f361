#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/elf/references.h"
#include "toolchains/compile_command.h"

namespace accdoctor {

enum class Severity : uint8_t { note, warning, error };
enum class Stage : uint8_t { none, link, load, run };
enum class FixKind : uint8_t { link, compile, source, environment };
/// What a note means for the verdict.
enum class Bearing : uint8_t {
  plain,
  routine,  // it says only that all is normal, and is for --verbose
  doubt,    // a fault could hide behind it
};
enum class Verdict : uint8_t { sound, broken, undecided };
/// Who says so, the weakest first.
enum class Witness : uint8_t { text, model, linker, loader, gpu };
enum class Confidence : uint8_t { documented, derived, verified };

/// A change to the link command, in its driver's own spelling.
struct LinkEdit {
  Words flags;                   // go right after the driver
  Words objects;                 // go before the first input
  std::vector<Words> libraries;  // go after the last input
  std::vector<size_t> removed;   // arguments of the command
  std::map<size_t, Words> replaced;
  std::string driver;  // replaces the driver, and the options that only the old one knows
  Words device_link;   // an `nvcc -dlink` to run first, still without its output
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

/// Where a finding's link was found, if it was not on accdoctor's own command line.
struct Origin {
  /// The folder that the finding's paths and commands start from; empty for the current one.
  std::string folder;
  /// The targets of a build that have the fault; the first is the one to repair.
  Words targets;
  std::string build_file;
  size_t build_line = 0;
  std::string log;
  size_t log_line = 0;
  /// No file was read for it.
  bool from_text = false;
};

/// A cause that the text of a log leaves open.
struct LikelyCause {
  std::string rule;
  std::string description;
  bool operator==(const LikelyCause&) const = default;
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
  /// A tool's own lines, where no rule explains them.
  Words quoted;
  Bearing bearing = Bearing::plain;
  /// The user does not want to see it. It is still repaired, and still explains what the linker says.
  bool is_ignored = false;
  /// The likeliest first, and what to run to tell them apart.
  std::vector<LikelyCause> likely_causes;
  std::string settled_by;
  Origin origin;
  /// What CI systems need; check/identity.h fills them in. The path is from the repository's root.
  std::string fingerprint;
  std::string path;
  size_t line = 1;
};

/// One of the links of a build folder or a log.
struct FoundLink {
  std::string target;
  std::string folder;
  std::string output;
  bool judged = true;
  std::vector<Words> link_commands;
};

struct Report {
  bool complete = true;
  bool may_fail = false;  // for a reason that is too doubtful for a finding
  /// The findings include those of a device link that the command lacks, and that no real link can refute.
  bool foresees_device_link = false;
  std::vector<Finding> findings;
  std::vector<Words> link_commands;
  /// Where `link_commands` run; empty for the current folder.
  std::string folder;
  std::vector<FoundLink> links;
  /// How many findings a baseline has taken out.
  size_t accepted = 0;
  /// Whether an error or a warning was ignored.
  bool has_ignored_fault = false;
  Witness witness = Witness::model;
  /// The linker that ran, if one did: "GNU ld".
  std::string linker;
  /// Whether the loader's side was judged too.
  bool has_finished_file = false;
  bool has_device_code = false;  // known only under --gpu
  bool allows_undecided = false;
};

/// An error or a warning.
bool is_fault(const Finding& finding);
bool has_fault(const Report& report);
/// The first note behind which a fault could hide, or null.
const Finding* first_doubt(const Report& report);
Verdict verdict_of(const Report& report);

/// A not-checked note.
Finding unchecked(const std::string& file, std::string message, Bearing bearing = Bearing::plain);
/// "libx.a" for "libx.a(y.o)".
std::string without_member(const std::string& file);

std::string_view to_string(Severity severity);
std::string_view to_string(Verdict verdict);
std::string_view to_string(Witness witness);
std::string_view to_string(Stage stage);
std::string_view to_string(FixKind kind);
std::string_view to_string(Confidence confidence);

}  // namespace accdoctor
