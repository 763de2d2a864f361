#include "builds/cmake/syntax.h"

#include <llvm/ADT/StringExtras.h>

#include "abi/identifiers.h"

namespace accdoctor {
namespace {

class CMakeParser {
 public:
  explicit CMakeParser(llvm::StringRef text) : text_(text), rest_(text) { rest_.consume_front("\ufeff"); }

  std::optional<CMakeCall> next_call() {
    skip_blanks();
    const llvm::StringRef name = rest_.take_while(is_word_character);
    CMakeCall call{.name = name.lower(), .begin = offset()};
    rest_ = rest_.substr(name.size()).ltrim(" \t");
    if (name.empty() || !rest_.consume_front("(")) return std::nullopt;
    for (size_t depth = 1; depth > 0;) {
      skip_blanks();
      if (rest_.empty()) return std::nullopt;
      if (rest_.consume_front("(")) {
        ++depth;
      } else if (rest_.consume_front(")")) {
        --depth;
      } else {
        call.arguments.push_back(next_argument());
      }
    }
    call.end = offset();
    return call;
  }

 private:
  [[nodiscard]] size_t offset() const { return text_.size() - rest_.size(); }

  void skip_blanks() {
    for (rest_ = rest_.ltrim(); rest_.consume_front("#"); rest_ = rest_.ltrim()) {
      if (!take_brackets()) rest_ = rest_.substr(rest_.find('\n'));
    }
  }

  /// What is within [[ ]] or [=[ ]=], if that comes next.
  std::optional<llvm::StringRef> take_brackets() {
    const size_t second = rest_.find_first_not_of('=', 1);
    if (!rest_.starts_with("[") || !rest_.substr(second).starts_with("[")) return std::nullopt;
    const auto [within, after] = rest_.substr(second + 1).split("]" + std::string(second - 1, '=') + "]");
    rest_ = after;
    return within;
  }

  CMakeArgument next_argument() {
    CMakeArgument argument{.begin = offset()};
    if (const std::optional<llvm::StringRef> within = take_brackets()) {
      argument.form = CMakeArgument::Form::bracket;
      argument.text = within->str();
    } else if (rest_.consume_front("\"")) {
      argument.form = CMakeArgument::Form::quoted;
      argument.text = take_until("\"");
      rest_ = rest_.substr(1);
    } else {
      // A bare one may have quoted parts, as in -DNAME="a b".
      constexpr llvm::StringRef kEnds = " \t\r\n()#\"";
      for (argument.text = take_until(kEnds); rest_.consume_front("\""); argument.text += take_until(kEnds)) {
        argument.text += '"' + take_until("\"") + '"';
        rest_ = rest_.substr(1);
      }
    }
    argument.end = offset();
    return argument;
  }

  std::string take_until(llvm::StringRef ends) {
    size_t length = 0;
    while (length < rest_.size() && !ends.contains(rest_[length])) length += rest_[length] == '\\' ? 2 : 1;
    const llvm::StringRef taken = rest_.take_front(length);
    rest_ = rest_.substr(length);
    return taken.str();
  }

  llvm::StringRef text_;
  llvm::StringRef rest_;
};

}  // namespace

std::vector<CMakeCall> parse_cmake(llvm::StringRef text) {
  std::vector<CMakeCall> calls;
  CMakeParser parser(text);
  while (std::optional<CMakeCall> call = parser.next_call()) calls.push_back(std::move(*call));
  return calls;
}

}  // namespace accdoctor
