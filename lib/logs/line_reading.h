#pragma once

#include "logs/log_symptom.h"
#include "logs/message_table.h"

namespace accdoctor {

/// What a line of a log says, whatever came before it.
struct LineReading {
  struct Part {
    Message message;
    std::optional<Symptom> symptom;
    bool is_user_unnamed = false;  // see leaves_user_unnamed
  };

  /// In English and in message_form.
  std::string text;
  /// The tool itself goes on after it, so the rest is left empty.
  bool is_excused = false;
  const MessageRow* row = nullptr;
  /// A forum may run lines together.
  std::vector<Part> parts;
  /// Of a line without parts: where its command builds, and the error that it reports.
  std::string build_folder;
  std::optional<GpuError> gpu_error;

  /// The part of it that the tables of messages see.
  [[nodiscard]] std::string_view listed_text() const;
};

/// `text` is in message_form.
LineReading reading_of(const std::string& text);

/// The files of a message may have spaces in their paths, which only its line shows.
void complete_paths(Symptom& symptom, std::string_view text);

}  // namespace accdoctor
