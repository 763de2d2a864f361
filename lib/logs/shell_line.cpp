#include "logs/shell_line.h"

#include "support/system.h"
#include "toolchains/arguments.h"
#include "toolchains/driver.h"

namespace accdoctor {
namespace {

std::vector<Words> simple_commands(std::string_view line) {
  std::vector<Words> commands(1);
  bool is_redirected = false;
  for (std::string& word : shell_split(line)) {
    const bool is_operator = matches("&& || |", word);
    const bool ends_command = is_operator || word.ends_with(';');
    if (word.ends_with(';')) word.pop_back();
    is_redirected |= matches(">* [12&]>*", word);
    if (!is_operator && !is_redirected && !word.empty()) commands.back().push_back(std::move(word));
    if (!ends_command) continue;
    commands.emplace_back();
    is_redirected = false;
  }
  return commands;
}

/// Drops what stands before the compiler: a time stamp, a prompt, variables, `accdoctor run --`.
Words from_driver(const Words& words) {
  constexpr std::ptrdiff_t kMostBefore = 16;
  const auto end = words.begin() + std::min(std::ssize(words), kMostBefore);
  auto start = std::find(words.begin(), end, "--");
  start = start == end ? words.begin() : start + 1;
  // Of `libtool --mode=link gcc`, or `echo gcc`, the words are not the link's.
  const auto stop =
      std::find_if(start, end, [](const std::string& word) { return matches("-?* echo", word); });
  const auto driver =
      std::find_if(start, stop, [](const std::string& word) { return identify_driver(word).has_value(); });
  return {driver == stop ? start : driver, words.end()};
}

bool looks_like_link(const Words& words) {
  const auto has = [&](std::string_view patterns) {
    return any_of(words, [&](const std::string& word) { return matches(patterns, word); });
  };
  if (words.empty() || has("--mode=link") ||
      (has("-c -dc -E -S -M -MM -lib") && !has("-dlink --device-link")))
    return false;
  const std::string output = named_output(words);
  if (identify_driver(words.front()) && any_of(words, is_source_name)) return true;
  return (!output.empty() || identify_driver(words.front())) && any_of(words, [&](const std::string& word) {
           return word != output && matches("*.o *.obj *.a *.so *.so.* @* --options-file* -optf*", word);
         });
}

}  // namespace

std::vector<PlacedCommand> links_in_line(std::string_view line) {
  std::vector<PlacedCommand> links;
  std::string folder;
  for (const Words& words : simple_commands(line)) {
    if (words.size() >= 2 && matches("cd (cd", words[words.size() - 2])) {
      folder = in_folder(folder, words.back());
    } else if (Words command = from_driver(words); looks_like_link(command)) {
      links.push_back({folder, std::move(command)});
    }
  }
  return links;
}

std::string folder_to_build(const Words& words) {
  for (size_t i = 2; i < words.size(); ++i) {
    if (matches("*cmake?--build *make?-C *ninja?-C", words[i - 2] + " " + words[i - 1])) return words[i];
  }
  return "";
}

std::string named_output(const Words& command) {
  const auto option = std::ranges::find(command, "-o");
  return command.end() - option < 2 ? "" : option[1];
}

}  // namespace accdoctor
