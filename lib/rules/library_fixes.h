#pragma once

#include <string>

#include "rules/diagnosis.h"

namespace accdoctor {

/// The words that put this library on the user's line: -L and -l where they would find it, else its path.
Words library_words(const Diagnosis& diagnosis, const Provider& provider);

/// Whether the argument that brings this input holds nothing else, and so can be removed.
bool names_one_file(const Link& link, const Input& input);

/// The words that keep a shared library in the output, although --as-needed would drop it.
Words keep_library_words(const Diagnosis& diagnosis, const std::string& spelling);

/// The fix that removes the user's options of these names, if the command has any that stand alone.
std::optional<Fix> take_off_link(const Diagnosis& diagnosis, std::string_view patterns);

/// The fixes that add `edit` to a link: to that of each shared library among `users`, which is where it
/// belongs, and to the command under judgement.
std::vector<Fix> add_to_link(const Diagnosis& diagnosis, const Files& users, const LinkEdit& edit,
                             Confidence confidence);

}  // namespace accdoctor
