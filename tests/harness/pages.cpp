#include "harness/pages.h"

#include "harness/case_file.h"
#include "support/lists.h"

namespace accdoctor {
namespace {

MarkedBlock read_marker(const std::string& line) {
  const Words words = split(line, ' ');
  if (words.size() != 4 || line != "<!-- example: " + words[2] + " -->")
    throw std::runtime_error("not <!-- example: NAME --> on a line of its own: " + line);
  const size_t hash = words[2].find('#');
  return {.example = words[2].substr(0, hash),
          .part = hash == std::string::npos ? "" : words[2].substr(hash + 1)};
}

}  // namespace

Words pages_with_examples() {
  Words paths{SOURCE_FOLDER "/README.md"};
  append(paths, files_below(SOURCE_FOLDER "/docs"));
  append(paths, files_below(SOURCE_FOLDER "/tests/snapshots"));
  std::erase_if(paths, [](const std::string& path) { return !path.ends_with(".md"); });
  return paths;
}

std::vector<MarkedBlock> marked_blocks(const std::string& page) {
  std::vector<MarkedBlock> blocks;
  bool is_fenced = false;
  bool is_marked = false;
  size_t offset = 0;
  for (const std::string& line : lines_of(page)) {
    const size_t next = offset + line.size() + 1;
    if (line.starts_with("```")) {
      if (is_marked && !is_fenced) blocks.back().start = next;
      if (is_marked && is_fenced) {
        blocks.back().size = offset - blocks.back().start;
        is_marked = false;
      }
      is_fenced = !is_fenced;
    } else if (is_marked && !is_fenced) {
      break;
    } else if (!is_fenced && matches("<!--*example*", squeezed(line))) {
      blocks.push_back(read_marker(line));
      is_marked = true;
    }
    offset = next;
  }
  if (is_marked)
    throw std::runtime_error("no fenced block right below the marker of " + blocks.back().example);
  return blocks;
}

}  // namespace accdoctor
