#include "builds/text_layout.h"

namespace accdoctor {
namespace {

size_t start_of_line(llvm::StringRef text, size_t at) {
  const size_t start = text.take_front(at).rfind('\n') + 1;
  return start == 0 && text.starts_with("\ufeff") ? std::min<size_t>(at, 3) : start;
}

std::string line_break_of(llvm::StringRef text) { return text.contains("\r\n") ? "\r\n" : "\n"; }

bool starts_line(std::string_view text, size_t at) {
  return start_of_line(text, at) + indentation_at(text, at).size() == at;
}

}  // namespace

size_t line_number_at(std::string_view text, size_t at) {
  return 1 + llvm::StringRef(text).take_front(at).count('\n');
}

std::string indentation_at(std::string_view text, size_t at) {
  const size_t start = start_of_line(text, at);
  return std::string(text.substr(start, text.find_first_not_of(" \t", start) - start));
}

void insert_lines_after(std::string& text, size_t end, const Words& lines, const std::string& indentation) {
  const llvm::StringRef rest = llvm::StringRef(text).slice(end, text.find_first_of("\r\n", end));
  // In CMake, #[ may start a comment of many lines.
  const bool ends_line = rest.trim().empty() || (rest.ltrim().starts_with("#") && !rest.contains("#["));
  const std::string start = line_break_of(text) + indentation;
  text.insert(ends_line ? end + rest.size() : end, start + join(lines, start));
}

void insert_lines_before(std::string& text, size_t begin, const Words& lines) {
  const std::string indentation = indentation_at(text, begin);
  size_t start = start_of_line(text, begin);
  while (start > 3) {
    const size_t above = start_of_line(text, start - 1);
    const llvm::StringRef line = llvm::StringRef(text).substr(above, start - above).ltrim();
    if (!line.starts_with("#") || line.contains(']')) break;
    start = above;
  }
  std::string added;
  for (const std::string& line : lines) added += indentation + line + line_break_of(text);
  text.insert(start, added);
}

void insert_item(std::string& text, size_t model, size_t end, const std::string& item) {
  if (starts_line(text, model)) {
    insert_lines_after(text, end, {item}, indentation_at(text, model));
  } else {
    text.insert(end, " " + item);
  }
}

void erase_item(std::string& text, size_t begin, size_t end) {
  const bool is_alone = starts_line(text, begin) && text.find_first_of("\r\n", end) == end;
  if (is_alone) {
    begin = start_of_line(text, begin);
    end = std::min(text.find('\n', end), text.size() - 1) + 1;
  } else if (starts_line(text, begin) || text.at(begin - 1) != ' ') {
    end = std::min(text.find_first_not_of(" \t", end), text.size());
  } else {
    begin = text.find_last_not_of(" \t", begin - 1) + 1;
  }
  text.erase(begin, end - begin);
}

}  // namespace accdoctor
