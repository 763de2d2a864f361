#include "output/text_writer.h"

namespace accdoctor {
namespace {

void write_suggestion(const Suggestion& suggestion, bool repeats_reason, TextWriter& writer) {
  const std::string place = suggestion.file.empty() ? "" : suggestion.file + ": ";
  writer.heading(place + with_demangled(suggestion.symbol), kBold);
  if (!suggestion.callers.empty())
    writer.paragraph(
        fmt::format("For the call to {} in {}.", suggestion.asked_as, listing(suggestion.callers)), 2);
  if (!suggestion.is_callable()) {
    writer.labelled("not callable:", kRed, repeats_reason ? "For the same reason." : suggestion.reason, 2);
    return;
  }
  if (!suggestion.wrapper.source.empty()) {
    writer.line(kWrapperCaption, 2);
    writer.code(suggestion.wrapper.source, 4);
    writer.line("Declare it so:", 2);
  }
  writer.code(suggestion.declaration.snippet, 4);
  if (const Instructions steps = steps_without_bind(suggestion.wrapper, suggestion.routine.local_name);
      !steps.commands.empty()) {
    writer.paragraph(steps.caption, 2);
    for (const std::string& command : steps.commands) writer.line(command, 4);
  }
  for (const std::string& note : suggestion.declaration.notes) writer.labelled("note:", kCyan, note, 2);
}

}  // namespace

std::string to_text(const Suggestions& suggestions, TextStyle style) {
  if (!suggestions.module.empty()) return suggestions.module;
  TextWriter writer(style);
  for (size_t i = 0; i < suggestions.list.size(); ++i) {
    if (i != 0) writer.blank();
    write_suggestion(suggestions.list[i],
                     i != 0 && suggestions.list[i].reason == suggestions.list[i - 1].reason, writer);
  }
  if (suggestions.list.empty())
    writer.line("These files hold no device function. For a host function, give its --name.");
  return std::move(writer).finish();
}

}  // namespace accdoctor
