#include "builds/build_files.h"

#include <llvm/ADT/StringExtras.h>

#include "support/reading.h"
#include "support/system.h"

namespace accdoctor {
namespace {

/// Each keeps its line end, which the last may lack.
Words whole_lines(llvm::StringRef text) {
  Words lines;
  for (; !text.empty(); text = text.substr(lines.back().size()))
    lines.push_back(text.take_front(std::min(text.find('\n'), text.size() - 1) + 1).str());
  return lines;
}

/// In quotes where patch would otherwise cut it.
std::string name_for_patch(const std::string& path) {
  if (is_plain_path(path)) return path;
  std::string quoted;
  for (const char c : path)
    quoted += llvm::isPrint(c) && c != '"' && c != '\\'
                  ? std::string(1, c)
                  : fmt::format("\\{:03o}", static_cast<unsigned char>(c));
  return '"' + quoted + '"';
}

/// Each line with its mark. After a difference it goes on at the nearest line that both have, which suits
/// small edits.
Words marked_lines(const Words& before, const Words& after) {
  Words lines;
  for (size_t old = 0, fresh = 0; old < before.size() || fresh < after.size();) {
    const auto is_in_step = [&](size_t gone, size_t added) {
      if (old + gone >= before.size() || fresh + added >= after.size())
        return old + gone == before.size() && fresh + added == after.size();
      return before[old + gone] == after[fresh + added];
    };
    size_t gone = 0;
    size_t apart = 0;
    while (!is_in_step(gone, apart - gone)) {
      gone = gone == apart ? 0 : gone + 1;
      apart += gone == 0 ? 1 : 0;
    }
    for (size_t i = 0; i < apart; ++i) lines.push_back(i < gone ? "-" + before[old++] : "+" + after[fresh++]);
    if (old == before.size()) break;
    lines.push_back(" " + before[old++]);
    ++fresh;
  }
  return lines;
}

std::string hunks_between(const std::string& before, const std::string& after) {
  constexpr size_t kContext = 3;
  const Words lines = marked_lines(whole_lines(before), whole_lines(after));
  const auto is_near_change = [&](size_t at) {
    return any_of(std::views::iota(at - std::min(at, kContext), std::min(at + kContext + 1, lines.size())),
                  [&](size_t other) { return lines[other].front() != ' '; });
  };
  std::string text;
  std::array<size_t, 2> passed{};
  for (size_t at = 0; at < lines.size();) {
    const std::array<size_t, 2> start = passed;
    const bool is_shown = is_near_change(at);
    std::string hunk;
    for (; at < lines.size() && is_near_change(at) == is_shown; ++at) {
      const std::string& line = lines[at];
      passed[0] += line.front() == '+' ? 0 : 1;
      passed[1] += line.front() == '-' ? 0 : 1;
      hunk += line + (line.ends_with('\n') ? "" : "\n\\ No newline at end of file\n");
    }
    if (is_shown)
      text += fmt::format("@@ -{},{} +{},{} @@\n{}", start[0] + 1, passed[0] - start[0], start[1] + 1,
                          passed[1] - start[1], hunk);
  }
  return text;
}

}  // namespace

std::string& BuildFiles::text(const std::string& path) {
  const std::string real = real_path(path);
  if (!files_.contains(real)) {
    const std::string text = read_build_file(real);
    files_[real] = {text, text};
  }
  return files_.at(real).after;
}

Words BuildFiles::changed() const {
  Words paths;
  for (const auto& [path, versions] : files_) {
    if (versions.before != versions.after) paths.push_back(path);
  }
  return paths;
}

std::string BuildFiles::unified_diff(const std::string& folder) const {
  std::string text;
  for (const std::string& path : changed()) {
    const std::string name = path_within(path, folder);
    text += fmt::format("--- {}\n+++ {}\n{}", name_for_patch("a/" + name), name_for_patch("b/" + name),
                        hunks_between(files_.at(path).before, files_.at(path).after));
  }
  return text;
}

}  // namespace accdoctor
