#include "builds/meson/syntax.h"

#include <llvm/ADT/StringExtras.h>

#include "abi/identifiers.h"

namespace accdoctor {
namespace {

int depth_step(const MesonToken& token) {
  if (token.kind != MesonToken::Kind::mark) return 0;
  if (llvm::StringRef("([{").contains(token.text)) return 1;
  return llvm::StringRef(")]}").contains(token.text) ? -1 : 0;
}

size_t end_of_string(llvm::StringRef text, size_t quote) {
  if (text.substr(quote).starts_with("'''")) return std::min(text.find("'''", quote + 3), text.size()) + 3;
  size_t at = quote + 1;
  while (at < text.size() && text[at] != '\'') at += text[at] == '\\' ? 2 : 1;
  return at + 1;
}

MesonToken token_at(llvm::StringRef text, size_t at) {
  const llvm::StringRef rest = text.substr(at);
  MesonToken token{.begin = at, .end = at + (rest.starts_with("+=") || rest.starts_with("==") ? 2 : 1)};
  const llvm::StringRef word = rest.take_while(is_word_character);
  if (rest.starts_with("'") || rest.starts_with("f'")) {
    token = {MesonToken::Kind::string, at, std::min(end_of_string(text, at + word.size()), text.size())};
  } else if (!word.empty()) {
    token = {MesonToken::Kind::word, at, at + word.size()};
  }
  token.text = text.slice(token.begin, token.end);
  return token;
}

}  // namespace

std::vector<std::vector<MesonToken>> split_meson(llvm::StringRef text) {
  std::vector<std::vector<MesonToken>> statements;
  bool is_open = false;
  int depth = 0;
  for (size_t at = text.starts_with("\ufeff") ? 3 : 0; at < text.size();) {
    if (text[at] == '#') {
      at = text.find('\n', at);
    } else if (text[at] == '\\') {
      at = std::min(text.find('\n', at), text.size()) + 1;
    } else if (llvm::isSpace(text[at])) {
      is_open &= text[at++] != '\n' || depth > 0;
    } else {
      if (!std::exchange(is_open, true)) statements.emplace_back();
      const MesonToken& token = statements.back().emplace_back(token_at(text, at));
      depth += depth_step(token);
      at = token.end;
    }
  }
  return statements;
}

MesonTokens bracketed(MesonTokens tokens) {
  int depth = 0;
  for (size_t i = 0; i < tokens.size(); ++i) {
    depth += depth_step(tokens[i]);
    if (depth <= 0) return tokens.first(i == 0 ? 0 : i + 1);
  }
  return {};
}

std::vector<MesonTokens> parts_of(MesonTokens tokens, std::string_view mark) {
  std::vector<MesonTokens> parts;
  int depth = 0;
  size_t start = 0;
  for (size_t i = 0; i <= tokens.size(); ++i) {
    if (i < tokens.size()) depth += depth_step(tokens[i]);
    if (i < tokens.size() && (depth != 0 || tokens[i].text != mark)) continue;
    if (i > start) parts.push_back(tokens.subspan(start, i - start));
    start = i + 1;
  }
  return parts;
}

std::vector<MesonTokens> items_of(MesonTokens brackets) {
  return brackets.empty() ? std::vector<MesonTokens>{}
                          : parts_of(brackets.subspan(1, brackets.size() - 2), ",");
}

std::string spelling_of(MesonTokens tokens) {
  std::string text;
  for (const MesonToken& token : tokens) text += token.text;
  return text;
}

std::string meson_string(std::string_view text) {
  return "'" + replaced(replaced(replaced(text, "\\", "\\\\"), "'", "\\'"), "\n", "\\n") + "'";
}

}  // namespace accdoctor
