#pragma once

#include <optional>
#include <string>

#include "logs/run_output.h"
#include "logs/messages.h"

namespace accdoctor {

/// One complaint in a log, with what the lines around it add.
struct Symptom {
  Complaint kind = Complaint::undefined;
  std::string name;
  std::string other;
  /// The file at fault comes first.
  Words files;
  std::string function;
  std::string source;
  uint32_t source_line = 0;
  bool is_from_nvcc = false;
  GpuError error;

  /// The file that the step's command was given, where the log shows that after a prompt.
  std::string subject;
  size_t line = 0;
  /// The complaints of one command have one number, as far as the log shows where commands end.
  size_t step = 0;
  /// The folders that the build had entered, the latest first.
  Words folders;
};

/// `context` has what the linker last said "in function" of. Nothing for words that only look like a message.
std::optional<Symptom> symptom_of(const Message& message, const Symptom& context);

/// The objects and libraries that some text names, in any linker's way. A member is libx.a(y.o).
Words binaries_in(std::string_view text);
/// Takes the first FILE:LINE, or NVHPC's (FILE: LINE), that is a source's.
void read_source_place(std::string_view text, Symptom& symptom);

}  // namespace accdoctor
