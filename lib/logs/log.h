#pragma once

#include <deque>

#include "logs/log_symptom.h"
#include "logs/log_text.h"
#include "support/process.h"

namespace accdoctor {

struct LoggedLink {
  PlacedCommand command;
  size_t line = 0;
  Words folders;
};

struct Log {
  std::string name;
  std::vector<Symptom> symptoms;
  /// The lines that say no more than that a step or a target failed.
  std::vector<Symptom> failures;
  /// For each step with a complaint or a failure, those that were last shown before it.
  std::vector<LoggedLink> links;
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

 private:
  struct ShownLine {
    std::string text;
    size_t number = 0;
    Words folders;
  };

  void read_command(std::string_view line);
  void read_text(const std::string& text);
  void take(const Message& message);
  void add_to_last(const std::string& text);
  void read_gpu_error_line(const std::string& text);
  void add(Symptom symptom);
  void place(Symptom& symptom);
  void end_step();

  Log log_;
  CueFilter filter_;
  size_t number_ = 0;
  size_t step_ = 0;
  Words folders_;
  std::string subject_;
  std::deque<ShownLine> commands_;
  size_t command_bytes_ = 0;
  size_t symptom_bytes_ = 0;
  size_t link_bytes_ = 0;
  /// What "in function" and "This file was compiled" have said for the lines after them.
  Symptom context_;
  /// Up to this line, a line may go on with the last symptom.
  size_t open_until_ = 0;
  std::set<Words> seen_;
};

/// "-" is standard input. Throws InputError if it cannot be read.
Log read_log(const std::string& path);

}  // namespace accdoctor
