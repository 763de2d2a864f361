#pragma once

#include "findings/symptom.h"

namespace accdoctor {

struct Message {
  Complaint kind = Complaint::undefined;
  std::string name;  // a symbol, a library, a target or a folder
  std::string file;
  std::string other;
  /// What stands before and after the message in its line.
  std::string before;
  std::string after;
};

/// The first message that is known in a line, which is in the form of logs/log_text.h. Whatever stands
/// before it, such as a time stamp or a rank, makes no difference.
std::optional<Message> read_message(std::string_view line);

/// Each line that has a message holds one of these.
Words message_cues();

/// Each line that reports an error holds one of these.
Words gpu_error_cues();

/// Null for a code that the table lacks.
const GpuErrorKind* find_gpu_error(int code);

/// The error whose text a line of output holds, or null.
const GpuErrorKind* find_gpu_error(std::string_view line);

}  // namespace accdoctor
