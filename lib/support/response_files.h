#pragma once

#include "support/text.h"

namespace accdoctor {

/// Replaces each `@FILE` by the words in that file.
Words expand_response_files(const Words& words);
/// The same, but an @WORD that names no file stays, as in -rpath @loader_path.
Words expand_linker_words(const Words& words);

}  // namespace accdoctor
