#pragma once

#include <string>

#include "rules/diagnosis.h"

namespace accdoctor {

/// The words that put this library on the user's line: -L and -l where they would find it, else its path.
Words library_words(const Diagnosis& diagnosis, const Provider& provider);

/// The words that name a file by its path. nvcc refuses a name such as libx.so.1.
Words file_words(const Diagnosis& diagnosis, const std::string& path);

/// The fixes that add `edit` to a link: to that of each shared library among `users`, which is where it
/// belongs, and to the command under judgement.
std::vector<Fix> add_to_link(const Diagnosis& diagnosis, const Files& users, const LinkEdit& edit,
                             Confidence confidence);

}  // namespace accdoctor
