#include "builds/python/script.h"

#include <llvm/ADT/StringExtras.h>

#include "formats/python/source.h"

namespace accdoctor::python {
namespace {

size_t past_token(std::string_view text, size_t at) {
  size_t depth = 0;
  while (at < text.size()) {
    if (llvm::StringRef("([{").contains(text[at])) ++depth;
    if (depth > 0 && llvm::StringRef(")]}").contains(text[at])) --depth;
    at = past_atom(text, at);
    if (depth == 0) break;
  }
  return at;
}

Item item_of(std::string_view text, std::span<const Token> tokens) {
  Item item{.begin = tokens[0].begin};
  const auto mark = [&](size_t i) { return i < tokens.size() ? text[tokens[i].begin] : '\0'; };
  if (mark(0) == '*' && mark(1) == '*') item.key = "**";
  if (tokens.size() > 2 && mark(1) == '=' && mark(2) != '=')
    item.key = text.substr(item.begin, tokens[0].end - item.begin);
  if (tokens.size() > 2 && mark(1) == ':') item.key = string_in(text, tokens[0]).value_or("?");
  if (!item.key.empty() && tokens.size() > 2) tokens = tokens.subspan(2);
  item.value = {tokens.front().begin, tokens.back().end};
  if (tokens.size() == 1) item.start = mark(0);
  return item;
}

}  // namespace

std::vector<Token> tokens_in(std::string_view text, Token part) {
  text = text.substr(0, part.end);
  std::vector<Token> tokens;
  for (size_t at = part.begin; at < text.size();) {
    const Token token{at, past_token(text, at)};
    if (!llvm::isSpace(text[at]) && text[at] != '#' && text[at] != '\\') tokens.push_back(token);
    at = token.end;
  }
  return tokens;
}

std::vector<Item> items_in(std::string_view text, Token brackets) {
  const std::vector<Token> tokens = tokens_in(text, {brackets.begin + 1, brackets.end - 1});
  std::vector<Item> items;
  for (size_t first = 0, i = 0; i <= tokens.size(); ++i) {
    if (i < tokens.size() && text[tokens[i].begin] != ',') continue;
    if (i > first) items.push_back(item_of(text, std::span(tokens).subspan(first, i - first)));
    first = i + 1;
  }
  return items;
}

std::optional<std::string> string_in(std::string_view text, Token value) {
  const std::string_view written = text.substr(value.begin, value.end - value.begin);
  if (written.size() < 2 || (written[0] != '\'' && written[0] != '"')) return std::nullopt;
  const std::string inside(written.substr(1, written.size() - 2));
  return inside.find_first_of(std::string{written[0], '\\'}) == std::string::npos ? std::optional(inside)
                                                                                  : std::nullopt;
}

std::string literal(const std::string& value, char quote) {
  std::string text{quote};
  for (const char c : value) {
    if (c == '\\' || c == quote) text += '\\';
    text += llvm::isASCII(c) && !llvm::isPrint(c) ? fmt::format("\\x{:02x}", static_cast<int>(c))
                                                  : std::string{c};
  }
  return text + quote;
}

std::vector<Token> calls_of(std::string_view text, std::string_view ending) {
  std::vector<Token> calls;
  std::string_view previous;
  for (size_t at = 0; at < text.size();) {
    const std::string_view atom = text.substr(at, past_atom(text, at) - at);
    at += atom.size();
    if (llvm::isSpace(atom[0])) continue;
    const size_t open = text.find_first_not_of(' ', at);
    if (is_in_name(atom[0]) && atom.ends_with(ending) && previous != "class" && previous != "def" &&
        open != std::string_view::npos && text[open] == '(') {
      at = past_token(text, open);
      calls.push_back({open, at});
    }
    previous = atom;
  }
  return calls;
}

std::string with_item(std::string text, Token brackets, const std::string& item) {
  const std::vector<Item> items = items_in(text, brackets);
  if (items.empty()) return text.insert(brackets.begin + 1, item);
  const size_t end = items.back().value.end;
  const size_t line = text.rfind('\n', items.back().begin) + 1;
  const std::string indent = text.substr(line, items.back().begin - line);
  if (indent.find_first_not_of(" \t") != std::string::npos) return text.insert(end, ", " + item);
  const std::string start = (text.find("\r\n") == std::string::npos ? "\n" : "\r\n") + indent + item;
  const size_t line_end = text.find_first_of("\r\n", end);
  if (line_end >= brackets.end) return text.insert(end, "," + start);
  // A comment stays on its own item's line.
  const size_t last = tokens_in(text, {brackets.begin + 1, brackets.end - 1}).back().end;
  text.insert(text.find_first_of("\r\n", last) < brackets.end ? text.find_first_of("\r\n", last) : last,
              last == end ? start : start + ",");
  return last == end ? text.insert(end, ",") : text;
}

std::string without_item(std::string text, Token brackets, size_t index) {
  const std::vector<Item> items = items_in(text, brackets);
  Token gone{items.at(index).begin, tokens_in(text, {brackets.begin + 1, brackets.end - 1}).back().end};
  if (index + 1 < items.size()) {
    gone.end = items[index + 1].begin;
  } else if (index > 0) {
    gone = {items[index - 1].value.end, items[index].value.end};
  }
  return text.erase(gone.begin, gone.end - gone.begin);
}

}  // namespace accdoctor::python
