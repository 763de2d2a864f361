#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "support/text.h"

namespace accdoctor {

/// Runs drivers in their print-only modes, once for each question.
class DriverQueries {
 public:
  explicit DriverQueries(bool allowed) : allowed_(allowed) {}

  /// For commands out of a log or a build folder, which are data: only the driver that PATH finds is asked.
  void keep_to_path(bool kept) { keeps_to_path_ = kept; }

  /// What the driver printed, or nothing if it is absent, forbidden or failed. `words` must never hold the
  /// user's own: in a print-only run they can still start programs and write files.
  const std::optional<std::string>& ask(const std::string& program, const Words& words);

  /// "is not installed here", or whichever other reason `ask` had to give nothing.
  [[nodiscard]] std::string why_unanswered(const std::string& program) const;

  /// The release of the CUDA Toolkit whose nvcc stands beside `program`.
  std::optional<Version> toolkit_beside(const std::string& program);

 private:
  /// Empty if it may not be run.
  [[nodiscard]] std::string file_to_run(const std::string& program) const;

  bool allowed_;
  bool keeps_to_path_ = false;
  std::map<Words, std::optional<std::string>> answers_;
  std::set<std::string> hung_;  // not asked again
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
