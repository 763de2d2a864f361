#pragma once

#include "findings/gap.h"
#include "formats/device/image.h"

namespace accdoctor {

/// Runs drivers in their print-only modes, once for each question.
class DriverQueries {
 public:
  /// For commands out of a log or a build folder. A relative entry of PATH or LD_LIBRARY_PATH must not lead a
  /// driver to that folder's files.
  void ask_from_elsewhere(bool elsewhere) { asks_from_elsewhere_ = elsewhere; }
  /// The entries of LIBRARY_PATH that drivers are not told of for that reason.
  [[nodiscard]] Words withheld_folders() const;

  /// What the driver printed, or nothing if it is absent, forbidden or failed. `words` must never hold the
  /// user's own: in a print-only run they can still start programs and write files.
  const std::optional<std::string>& ask(const std::string& program, const Words& words);

  /// "is not installed here", or whichever other reason `ask` had to give nothing.
  [[nodiscard]] std::string why_unanswered(const std::string& program) const;

  /// The gap for a driver that gave none.
  [[nodiscard]] Gap unanswered(const std::string& program) const;

  /// By the linker's file; see linker_defaults.cpp.
  std::map<std::string, bool> writes_runpath;

 private:
  bool asks_from_elsewhere_ = false;
  std::map<Words, std::optional<std::string>> answers_;
  /// By file: why one that may be asked gave no answer. It is not asked again.
  std::map<std::string, std::string> silent_;
};

/// Stands for the user's inputs in a query.
inline constexpr const char* kPlaceholder = "accdoctor-placeholder.o";

/// A command that a driver printed, cut at the placeholder.
struct PrintedCommand {
  std::string program;
  Words before;
  Words after;
};

/// The last line of `output` that holds the placeholder as a word.
std::optional<PrintedCommand> find_printed_command(const std::optional<std::string>& output,
                                                   const std::string& placeholder);

}  // namespace accdoctor
