#pragma once

#include <bitset>
#include <string_view>

namespace accdoctor {

/// Splits PTX or a linker script into words, quoted strings and single punctuation marks, and drops comments.
class Tokens {
 public:
  /// Besides /* */, `line_comment` starts a comment that ends with its line.
  Tokens(std::string_view text, std::string_view punctuation, std::string_view line_comment);

  [[nodiscard]] bool done() const { return rest_.empty(); }
  /// Empty at the end.
  std::string_view next();
  /// Goes past the } that closes a { that was read, faster than next() would. False if there is none.
  bool skip_braces();

 private:
  void skip_blanks();

  std::string_view rest_;
  std::bitset<256> ends_word_;
  std::string_view line_comment_;
};

std::string_view unquoted(std::string_view token);

}  // namespace accdoctor
