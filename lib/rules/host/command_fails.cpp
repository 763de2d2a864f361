#include "rules/rules.h"
#include "support/system.h"

namespace accdoctor {
namespace {

/// It says only that something has failed, where, or what to do.
bool is_side_remark(const std::string& line) {
  return matches(
      "*warning:* *warning?:* *note:* *NOTE:* *[Ii]n?function* collect2:* *linker?command?failed* >>>* "
      "[[:space:]]* *use?the?--help* *:[0-9]*:[0-9]*:",
      line);
}

}  // namespace

Finding explain_refusal(const std::string& file, const std::string& tool, const std::string& complaint) {
  constexpr size_t kMostLines = 12;
  constexpr size_t kLongestLine = 400;
  Words lines = without_repeats(split(complaint, '\n'));
  for (std::string& line : lines) line.resize(std::min(line.size(), kLongestLine));
  // A map on standard output may come first.
  auto first = find_if(lines, [](const std::string& line) {
    return !is_side_remark(line) && matches("*:?*", line) &&
           matches("*[Ee]rror* *fatal* *ld:* *ld.*:* *relocation?truncated*", line);
  });
  const auto plain = std::ranges::find_if_not(lines, is_side_remark);
  if (first == lines.end() || first - plain < 5) first = plain;
  if (first == lines.end()) first = lines.begin();
  Finding finding{.rule = &kCommandFails,
                  .message = says("{} fails: {}", file_name(tool), first == lines.end() ? "" : *first),
                  .details = {"No rule explains that, so this is the tool's own message."},
                  .files = {file}};
  // The line before often names the function or the file.
  const auto start = first - std::min<ptrdiff_t>(first - lines.begin(), 2);
  finding.quoted.assign(start, start + std::min<ptrdiff_t>(lines.end() - start, kMostLines));
  return finding;
}

const Rule kCommandFails{.id = "command-fails"};

}  // namespace accdoctor
