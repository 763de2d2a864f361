#pragma once

#include <string>

namespace accdoctor {

/// GCC's usual spelling of an option that has several, such as -shared for --shared; else the word itself.
std::string usual_spelling(const std::string& word);

}  // namespace accdoctor
