#pragma once

#include "logs/messages.h"
#include "logs/run_output.h"

namespace accdoctor {

/// Nothing for words that only look like a message.
std::optional<Symptom> symptom_of(const Message& message);
/// Whether its file and function are those that the linker last said "in function" of.
bool leaves_user_unnamed(const Message& message);

/// The objects and libraries that some text names, in any linker's way. A member is libx.a(y.o).
Words binaries_in(std::string_view text);
/// Takes the first FILE:LINE, or NVHPC's (FILE: LINE), that is a source's.
void read_source_place(std::string_view text, Symptom& symptom);

/// The complaint in one line that stands alone, such as the loader's.
std::optional<Symptom> symptom_in(std::string_view line);

}  // namespace accdoctor
