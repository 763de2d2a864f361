#include "harness/case_file.h"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "support/lists.h"

namespace accdoctor {
namespace {

std::string trimmed(const std::string& text) {
  const size_t first = text.find_first_not_of(' ');
  return first == std::string::npos ? "" : text.substr(first, text.find_last_not_of(' ') + 1 - first);
}

Entry read_entry(const std::string& line, const std::string& place, const Words& keys) {
  Entry entry{.place = place};
  const size_t colon = line.find(':');
  const Words head = split(line.substr(0, colon), ' ');
  if (colon == std::string::npos || line.starts_with(' ') || head.empty() || head.size() > 2)
    throw entry.error("not KEY: VALUE");
  entry.key = head.front();
  if (head.size() == 2) entry.subject = head.back();
  entry.value = trimmed(line.substr(colon + 1));
  if (!contains(keys, entry.subject.empty() ? entry.key : entry.key + " *"))
    throw entry.error("unknown key '" + join(head, " ") + "'; the keys are " + join(keys, ", "));
  if (entry.value.empty() != (entry.key == "file"))
    throw entry.error(entry.value.empty() ? "no value" : "a file's text goes below, indented by two spaces");
  return entry;
}

}  // namespace

std::runtime_error Entry::error(const std::string& what) const {
  return std::runtime_error(place + ": " + what);
}

Words Entry::items() const {
  Words parts = split(value, ',');
  for (std::string& part : parts) part = trimmed(part);
  return parts;
}

std::string Entry::text() const {
  const bool is_quoted = value.size() > 2 && value.starts_with('"') && value.ends_with('"');
  const std::string inner = is_quoted ? value.substr(1, value.size() - 2) : value;
  return inner == trimmed(inner) ? value : inner;
}

std::vector<Entry> read_entries(const std::string& path, const Words& keys) {
  std::vector<Entry> entries;
  size_t number = 0;
  std::string blanks;
  for (const std::string& line : lines_of(contents_of(path))) {
    ++number;
    if (line.empty()) {
      blanks += '\n';
      continue;
    }
    if (line.starts_with("  ") && !entries.empty() && entries.back().key == "file") {
      entries.back().value += blanks + line.substr(2) + '\n';
    } else if (!line.starts_with('#')) {
      entries.push_back(read_entry(line, path + ":" + std::to_string(number), keys));
    }
    blanks.clear();
  }
  return entries;
}

Words needs_of(const std::vector<Entry>& entries) {
  Words programs;
  for (const Entry& entry : entries) {
    if (entry.key == "needs") append(programs, entry.items());
  }
  for (const Entry& entry : entries) {
    const bool is_command = matches("build link works fails", entry.key);
    if (is_command && matches("nvcc* compile*.cu*", entry.value) && !contains(programs, "nvcc"))
      throw entry.error("this runs nvcc, so the file must say 'needs: nvcc'");
  }
  return programs;
}

std::string contents_of(const std::string& path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file) throw std::runtime_error(path + ": cannot be read");
  std::ostringstream bytes;
  bytes << file.rdbuf();
  return bytes.str();
}

Words lines_of(const std::string& text) {
  Words lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  return lines;
}

Words files_below(const std::string& folder) {
  Words paths;
  std::error_code absent;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder, absent)) {
    if (entry.is_regular_file()) paths.push_back(entry.path());
  }
  std::ranges::sort(paths);
  return paths;
}

}  // namespace accdoctor
