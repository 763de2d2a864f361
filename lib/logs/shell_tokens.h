#pragma once

#include "support/text.h"

namespace accdoctor {

/// A stretch of a word that a shell treats in one way.
struct WordPart {
  enum class Kind : uint8_t {
    text,
    variable,
    unknown,  // a command's output, or a variable with an operator
  };

  Kind kind = Kind::text;
  bool is_quoted = false;
  /// Without its quotes; the other kinds keep their `$`.
  std::string text;
};

struct ShellToken {
  enum class Kind : uint8_t { word, separator, open, close, redirection };

  Kind kind = Kind::word;
  std::vector<WordPart> parts;

  /// Only a word without quotes can be a keyword.
  [[nodiscard]] std::string_view bare() const;
};

/// Cuts a line as a shell does. It takes any text: what a shell would refuse stays part of a word.
std::vector<ShellToken> shell_tokens(std::string_view line);

}  // namespace accdoctor
