#include "logs/shell_tokens.h"

#include <llvm/ADT/StringExtras.h>

#include "abi/identifiers.h"

namespace accdoctor {
namespace {

/// Of the text up to the bracket that matches its first.
size_t bracketed_length(std::string_view text, char open, char close) {
  size_t depth = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '\\') {
      ++at;
    } else if (text[at] == '\'' || text[at] == '"') {
      at = std::min(text.find(text[at], at + 1), text.size());
    } else if (text[at] == open) {
      ++depth;
    } else if (text[at] == close && --depth == 0) {
      return at + 1;
    }
  }
  return text.size();
}

class ShellLexer {
 public:
  explicit ShellLexer(std::string_view line) : rest_(line) {}

  std::vector<ShellToken> run() && {
    while (!rest_.empty()) {
      if (llvm::isSpace(rest_.front())) {
        take(1);
        is_in_word_ = false;
        brackets_in_word_ = 0;
      } else if (rest_.starts_with("#") && !is_in_word_ && !tokens_.empty()) {
        break;
      } else if (!read_operator()) {
        read_part();
      }
    }
    return std::move(tokens_);
  }

 private:
  using enum ShellToken::Kind;

  llvm::StringRef take(size_t length) {
    const llvm::StringRef taken = rest_.take_front(length);
    rest_ = rest_.substr(length);
    return taken;
  }

  bool add_operator(ShellToken::Kind kind, size_t length) {
    take(length);
    tokens_.push_back({kind});
    is_in_word_ = false;
    return true;
  }

  bool read_operator() {
    const char first = rest_.front();
    if (first == '<' || first == '>' || rest_.starts_with("&>")) return read_redirection();
    if (first == ';' || first == '&' || first == '|') return add_operator(separator, 1);
    // CMake runs -Wl,-( without a shell, and a message has libx.a(y.o).
    if (first == '(' && is_in_word_) {
      ++brackets_in_word_;
    } else if (first == '(') {
      return add_operator(open, 1);
    } else if (first == ')' && brackets_in_word_ != 0) {
      --brackets_in_word_;
    } else if (first == ')' && !(is_in_word_ && tokens_.back().bare().ends_with(",-"))) {
      return add_operator(close, 1);
    }
    return false;
  }

  bool read_redirection() {
    const std::string_view before = is_in_word_ ? tokens_.back().bare() : "";
    if (before.size() == 1 && llvm::isDigit(before.front())) {
      tokens_.pop_back();
    } else if (tokens_.size() == (is_in_word_ ? 1 : 0) && rest_.starts_with("> ")) {
      // A prompt ends so.
      return false;
    }
    return add_operator(redirection, rest_.find_first_not_of("<>&|"));
  }

  void add(llvm::StringRef text, bool is_quoted, WordPart::Kind kind = WordPart::Kind::text) {
    if (!std::exchange(is_in_word_, true)) tokens_.emplace_back();
    std::vector<WordPart>& parts = tokens_.back().parts;
    if (parts.empty() || kind != WordPart::Kind::text || parts.back().kind != kind ||
        parts.back().is_quoted != is_quoted)
      parts.push_back({kind, is_quoted});
    parts.back().text += text;
  }

  void read_part() {
    if (rest_.consume_front("\\")) {
      add(take(1), true);
    } else if (rest_.consume_front("'")) {
      add(take(rest_.find('\'')), true);
      take(1);
    } else if (rest_.consume_front("\"")) {
      read_quoted();
    } else if (!read_expansion(false)) {
      add(take(rest_.find_first_of(" \t\r\n\\'\"$`;&|<>()", 1)), false);
    }
  }

  void read_quoted() {
    add("", true);
    while (!rest_.empty() && !rest_.consume_front("\"")) {
      if (rest_.size() > 1 && rest_.front() == '\\' && llvm::StringRef("$`\"\\").contains(rest_[1])) {
        add(take(2).drop_front(), true);
      } else if (!read_expansion(true)) {
        add(take(rest_.find_first_of("\\\"$`", 1)), true);
      }
    }
  }

  bool read_expansion(bool is_quoted) {
    size_t length = 0;
    if (rest_.starts_with("`")) {
      length = std::min(rest_.find('`', 1), rest_.size()) + 1;
    } else if (rest_.starts_with("$(")) {
      length = bracketed_length(rest_, '(', ')');
    } else if (rest_.starts_with("${")) {
      length = bracketed_length(rest_, '{', '}');
    } else if (rest_.size() > 1 && rest_.front() == '$') {
      length = 1 + rest_.drop_front().take_while(is_word_character).size();
      if (length == 1 && llvm::StringRef("@*?$!#").contains(rest_[1])) length = 2;
    }
    if (length < 2) return false;
    const llvm::StringRef text = take(length);
    const bool is_variable = text.starts_with("$") && is_identifier(text.drop_front().trim("{}"));
    add(text, is_quoted, is_variable ? WordPart::Kind::variable : WordPart::Kind::unknown);
    return true;
  }

  llvm::StringRef rest_;
  std::vector<ShellToken> tokens_;
  bool is_in_word_ = false;
  size_t brackets_in_word_ = 0;
};

}  // namespace

std::string_view ShellToken::bare() const {
  return parts.size() == 1 && !parts.front().is_quoted ? std::string_view(parts.front().text) : "";
}

std::vector<ShellToken> shell_tokens(std::string_view line) { return ShellLexer(line).run(); }

}  // namespace accdoctor
