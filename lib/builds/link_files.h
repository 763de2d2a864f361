#pragma once

#include "toolchains/link_plan.h"

namespace accdoctor {

/// The same commands, to paste into a shell script, a makefile or a CMakeLists.txt. Each throws InputError
/// for a word that its format cannot carry.
std::string to_shell(const LinkSteps& steps);
std::string to_make(const LinkSteps& steps);
std::string to_cmake(const LinkSteps& steps);

}  // namespace accdoctor
