#include "toolchain/queries.h"

#include <algorithm>
#include <ranges>

#include "binary/device_code.h"
#include "support/lists.h"
#include "support/process.h"
#include "support/system.h"

namespace accdoctor {

std::string DriverQueries::file_to_run(const std::string& program) const {
  std::string given = find_program(program).value_or("");
  if (!keeps_to_path_) return given;
  // Even a link to it will not do: nvcc reads a profile from beside the name that it is started by.
  const std::string on_path = find_program(file_name(program)).value_or("");
  return on_path.starts_with('/') && is_same_file(on_path, given) ? on_path : "";
}

const std::optional<std::string>& DriverQueries::ask(const std::string& program, const Words& words) {
  Words command{file_to_run(program)};
  append(command, words);
  const auto [answer, is_new] = answers_.try_emplace(command);
  if (is_new && allowed_ && !command.front().empty() && !hung_.contains(command.front())) {
    // The driver is in a session of its own, which the terminal's interrupt does not reach.
    const InterruptGuard guard;
    // Through these variables nvcc would get the user's arguments after all.
    const Run run = run_command({keeps_to_path_ ? "/" : "", command},
                                {.limit = std::chrono::seconds(10),
                                 .hidden_variables = "NVCC_PREPEND_FLAGS NVCC_APPEND_FLAGS NVCC_CCBIN",
                                 .most_output = size_t{1} << 20});
    if (run.ending == Ending::timed_out) hung_.insert(command.front());
    if (run.succeeded()) answer->second = run.output;
  }
  return answer->second;
}

std::string DriverQueries::why_unanswered(const std::string& program) const {
  if (!find_program(program)) return "is not installed here";
  if (file_to_run(program).empty()) return "is not the one on PATH, and was not asked (see --trust-build)";
  if (hung_.contains(file_to_run(program))) return "did not answer within 10 seconds";
  return allowed_ ? "did not print its link line" : "was not asked (--no-exec)";
}

std::optional<Version> DriverQueries::toolkit_beside(const std::string& program) {
  const std::optional<std::string> path = find_program(program);
  if (!path) return std::nullopt;
  return find_toolkit_banner(ask(in_folder(folder_of(*path), "nvcc"), {"--version"}).value_or(""));
}

std::optional<PrintedCommand> find_printed_command(const std::optional<std::string>& output,
                                                   const std::string& placeholder) {
  const Words lines = split(output.value_or(""), '\n');
  for (const std::string& line : std::views::reverse(lines)) {
    const Words words = shell_split(line.starts_with("#$ ") ? line.substr(3) : line);
    const auto at = std::ranges::find(words, placeholder);
    if (at == words.end() || at == words.begin()) continue;
    return PrintedCommand{words.front(), {words.begin() + 1, at}, {at + 1, words.end()}};
  }
  return std::nullopt;
}

}  // namespace accdoctor
