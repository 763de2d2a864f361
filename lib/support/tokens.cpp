#include "support/tokens.h"

#include <llvm/ADT/StringExtras.h>

#include "support/scan.h"

namespace accdoctor {
namespace {

/// Where `mark` ends, or the end of the text.
size_t end_of(std::string_view text, std::string_view mark, size_t from) {
  const size_t at = text.find(mark, from);
  return at == std::string_view::npos ? text.size() : at + mark.size();
}

}  // namespace

Tokens::Tokens(std::string_view text, std::string_view punctuation, std::string_view line_comment)
    : rest_(text), line_comment_(line_comment) {
  for (const std::string_view marks : {punctuation, std::string_view(" \t\n\v\f\r")}) {
    for (const unsigned char mark : marks) ends_word_.set(mark);
  }
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  if (rest_.starts_with(kByteOrderMark)) rest_.remove_prefix(kByteOrderMark.size());
  skip_blanks();
}

void Tokens::skip_blanks() {
  while (!rest_.empty()) {
    if (llvm::isSpace(rest_.front())) {
      rest_.remove_prefix(1);
    } else if (rest_.starts_with("/*")) {
      rest_.remove_prefix(end_of(rest_, "*/", 2));
    } else if (rest_.starts_with(line_comment_)) {
      rest_.remove_prefix(end_of(rest_, "\n", 0));
    } else {
      return;
    }
  }
}

std::string_view Tokens::next() {
  if (rest_.empty()) return {};
  const auto ends_word = [&](unsigned char c) { return ends_word_[c]; };
  size_t length = 1;
  if (rest_.front() == '"') {
    length = end_of(rest_, "\"", 1);
  } else if (!ends_word(rest_.front())) {
    while (length < rest_.size() && !ends_word(rest_[length])) ++length;
  }
  const std::string_view token = rest_.substr(0, length);
  rest_.remove_prefix(length);
  skip_blanks();
  return token;
}

bool Tokens::skip_braces() {
  for (size_t depth = 1; depth > 0;) {
    rest_.remove_prefix(find_any(rest_, '{', '}', '"', '/', line_comment_.front()));
    if (done()) return false;
    const size_t left = rest_.size();
    if (rest_.front() == '{' || rest_.front() == '}') {
      depth = rest_.front() == '{' ? depth + 1 : depth - 1;
      rest_.remove_prefix(1);
    } else {
      skip_blanks();
      if (rest_.size() == left) next();
    }
  }
  skip_blanks();
  return true;
}

std::string_view unquoted(std::string_view token) { return llvm::StringRef(token).trim('"'); }

}  // namespace accdoctor
