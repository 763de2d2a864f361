#pragma once

#include <deque>

#include <llvm/ADT/StringSet.h>

#include "logs/line_reading.h"
#include "logs/log_context.h"
#include "logs/log_text.h"
#include "logs/make_jobs.h"
#include "logs/shell_commands.h"

namespace accdoctor {

struct LoggedLink {
  PlacedCommand command;
  size_t line = 0;
  /// Those that the build was in; under make -j it ran in any one of them.
  Words folders;
  /// The same command with its patterns.
  ShellCommand written;
};

struct Log {
  std::string name;
  std::vector<Symptom> symptoms;
  /// The lines that say no more than that a step or a target failed.
  std::vector<Symptom> failures;
  std::vector<FailedTarget> failed_targets;
  /// For each step with a complaint or a failure, those that were last shown before it.
  std::vector<LoggedLink> links;
  Passages passages;
  /// It has more complaints than are kept.
  bool is_cut = false;

  /// The links before a symptom that name its file or its library, the latest first. Under make -j the
  /// nearest one need not be the one that failed.
  [[nodiscard]] std::vector<const LoggedLink*> links_naming(const Symptom& symptom) const;
};

/// Reads a log of any size, line by line.
class LogReader {
 public:
  explicit LogReader(std::string name);
  void read(std::string_view line, size_t number);
  Log finish() &&;
  [[nodiscard]] const CueFilter& cues() const { return filter_; }

 private:
  struct ShownLine {
    std::string text;
    size_t number = 0;
    Words folders;
  };

  struct Caller {
    Words files;
    std::string function;
    size_t line = 0;
  };

  void read_command(std::string_view line);
  void keep_command(std::string_view text, size_t number);
  void end_continued();
  void take(const LineReading& line);
  void take(const LineReading::Part& part, const std::string& text);
  /// Puts into `context_` the "in function" that a complaint belongs to.
  void find_caller(const Message& message);
  void add_to_last(const std::string& text, std::string_view line);
  void take_gpu_error(const LineReading& reading);
  void add_listed(const LineReading& line);
  /// With `is_callers`, it is of the files and the function in `context_`.
  void add(const Symptom& symptom, bool is_callers);
  void place(Symptom& symptom);
  void end_step();

  Log log_;
  CueFilter filter_;
  /// The lines that were last read without a label, and those with one.
  std::array<llvm::StringMap<LineReading>, 2> recent_;
  size_t number_ = 0;
  size_t step_ = 0;
  MakeJobs jobs_;
  LogContext surroundings_;
  std::set<std::string> listed_;
  std::string subject_;
  std::deque<ShownLine> commands_;
  /// The lines so far of a command that goes on after a backslash, and the number of the last.
  std::string continued_;
  size_t continued_at_ = 0;
  size_t command_bytes_ = 0;
  size_t symptom_bytes_ = 0;
  size_t link_bytes_ = 0;
  /// What "in function" and "This file was compiled" have said for the lines after them.
  Symptom context_;
  /// Each "in function" whose complaint has not come yet, since another job's came first.
  std::vector<Caller> waiting_;
  /// Up to this line, a line may go on with the last symptom.
  size_t open_until_ = 0;
  llvm::StringSet<> seen_;
};

}  // namespace accdoctor
