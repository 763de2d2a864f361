#pragma once

#include <functional>
#include <string>

#include "output/text.h"
#include "support/process.h"
#include "toolchains/command.h"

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
/// For a command that writes its report last, when a refusal would come too late. `named` are the words of
/// its files or of its link.
void require_report_file(const OutputOptions& options, const Words& named);
Words files_named_by(const Command& command);

/// In one step, so that an old file stays whole if that fails.
void replace_file(const std::string& path, const std::string& text);

/// Shows on standard error that a command is still running, once it takes long.
std::function<void(const PlacedCommand&, std::chrono::milliseconds)> command_progress();

/// Shows each command as it starts, if standard error is a terminal.
std::function<void(const PlacedCommand&)> announcer();

/// Shows how far long work is, if standard error is a terminal.
std::function<void(size_t done, size_t all, const std::string& name)> progress_on_terminal();

/// Prints the report, or replaces the --output file by it in one step, if that is replaceable.
void deliver(std::string report, const OutputOptions& options);

}  // namespace accdoctor
