#pragma once

#include <string>

#include "toolchains/command.h"

namespace accdoctor {

/// The user's link with the recipe's objects in place of the user's own. It keeps the driver, its flags, and
/// the compilers' and the toolkit's libraries, and drops what concerns the user's own files and symbols.
Command link_with_flags_of(const Command& given, const Words& objects, bool shared,
                           const std::string& output);

/// The words that `after` has and `before` lacks.
Words added_words(const Command& before, const Command& after);

}  // namespace accdoctor
