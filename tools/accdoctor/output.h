#pragma once

#include <functional>
#include <string>

#include "binary/file_store.h"
#include "report/text.h"
#include "support/process.h"

namespace accdoctor {

struct OutputOptions {
  std::string format = "text";
  std::string colour = "auto";
  std::string file;  // empty for standard output
  bool verbose = false;
  /// Standard error takes the place of standard output.
  bool is_aside = false;

  [[nodiscard]] bool json() const { return format == "json"; }
  [[nodiscard]] TextStyle style() const;
};

/// Throws InputError if the text cannot be written.
void print(const std::string& text);

/// On standard error.
void print_aside(const std::string& text);
/// Throws InputError for one of `inputs`, or any other binary.
void require_replaceable(const std::string& path, FileStore& inputs);
/// For a command that writes its report last, when a refusal would come too late.
void require_report_file(const OutputOptions& options, const Words& inputs, FileStore& store);

/// Shows each command as it starts, if standard error is a terminal.
std::function<void(const PlacedCommand&)> announcer();

/// Shows how far long work is, if standard error is a terminal.
std::function<void(size_t done, size_t all, const std::string& name)> progress_on_terminal();

/// Prints the report, or replaces the --output file by it in one step, if that is replaceable.
void deliver(std::string report, const OutputOptions& options, FileStore& inputs);

}  // namespace accdoctor
