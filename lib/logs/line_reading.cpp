#include "logs/line_reading.h"

#include "logs/log_text.h"
#include "logs/shell_line.h"
#include "logs/translations.h"
#include "support/scan.h"
#include "toolchains/arguments.h"

namespace accdoctor {
namespace {

using enum Complaint;

bool matches_on(Complaint kind) {
  return kind == undefined || kind == in_function || kind == device_undefined;
}

/// The tool itself goes on after it.
bool is_excused(std::string_view line) {
  return has_part(line, "(ignored)") || has_part(line, "Could not load dynamic library") ||
         has_part(line, "weak version") || has_part(line, "warning: undefined ") ||
         has_part(line, "more undefined references");
}

/// A test may have an error's name.
bool is_test_result(llvm::StringRef line) {
  return matches("*[[]?RUN?]* *[[]?OK?]* *PASSED* *?Passed?* *...?ok *Start?[0-9]*:*", line);
}

/// Compilers quote the source, and that names CUDA's errors where it handles them.
bool is_source_code(llvm::StringRef line) {
  // A failed check quotes its condition.
  if (matches("*Check?failed:* *what():* *|?ERROR* *CUDA?failure?[0-9]* *RuntimeError:?*", line))
    return false;
  return line.ends_with(";") || line.ends_with("{") || line.ends_with(",") ||
         any_of(std::array{" | ", " == ", " != ", "case cuda", "case CUDA", "if (", "if(", "#define",
                           ": warning", ": note:", "): error", " -D", " -I"},
                [&](const char* mark) { return line.contains(mark); });
}

LineReading::Part part_for(Message message, std::string_view text) {
  std::optional<Symptom> symptom =
      message.kind == in_function ? Symptom{.files = binaries_in(message.before), .function = message.name}
                                  : symptom_of(message);
  if (symptom) complete_paths(*symptom, text);
  const bool is_user_unnamed = leaves_user_unnamed(message);
  return {std::move(message), std::move(symptom), is_user_unnamed};
}

}  // namespace

std::string_view LineReading::listed_text() const {
  constexpr size_t kLongest = 4096;
  return std::string_view(text).substr(0, kLongest);
}

LineReading reading_of(const std::string& text) {
  constexpr size_t kMostParts = 1000;
  // Each part has a copy of what stands around it.
  constexpr size_t kMostBytes = size_t{4} << 20;
  LineReading line{.text = in_english(text).value_or(text)};
  line.is_excused = is_excused(line.text);
  if (line.is_excused) return line;
  line.row = row_with_form_of(line.listed_text());
  std::optional<Message> message = read_message(line.text);
  // CUDA Fortran's runtime puts an error's number after ninja's word.
  if (message && message->kind == edge_failed && matches("[0-9]*(*)", message->name)) message.reset();
  if (!message) {
    line.build_folder = folder_to_build(shell_split(line.text));
    if (!is_source_code(line.text) && !is_test_result(line.text)) line.gpu_error = read_gpu_error(line.text);
  }
  for (size_t left = std::clamp<size_t>(kMostBytes / (line.text.size() + 1), 1, kMostParts);
       message && left > 0; --left) {
    const Message& last = line.parts.emplace_back(part_for(std::move(*message), line.text)).message;
    message = matches_on(last.kind) ? read_message(last.after) : std::nullopt;
  }
  return line;
}

void complete_paths(Symptom& symptom, std::string_view text) {
  for (std::string& file : symptom.files) file = whole_path(text, file);
  symptom.source = whole_path(text, symptom.source);
}

}  // namespace accdoctor
