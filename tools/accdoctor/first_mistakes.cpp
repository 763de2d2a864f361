#include "first_mistakes.h"

#include "rules/rules.h"
#include "subcommands.h"
#include "support/error.h"
#include "support/system.h"
#include "toolchains/driver.h"

namespace accdoctor {
namespace {

Words subcommand_names(const CLI::App& app) {
  Words names;
  for (const CLI::App* command : app.get_subcommands(nullptr)) names.push_back(command->get_name());
  return names;
}

/// The first argument that is neither an option of the subcommand nor an option's value.
size_t first_operand(const Words& words, const CLI::App& command) {
  size_t index = 1;
  while (index < words.size() && words[index].starts_with('-') && words[index] != "--") {
    const CLI::Option* option = command.get_option_no_throw(words[index]);
    index += option != nullptr && option->get_items_expected_max() > 0 ? 2 : 1;
  }
  return index;
}

}  // namespace

bool is_build_tool(const std::string& program) {
  return matches("make gmake cmake cmake3 ctest ninja ninja-build meson scons bazel fpm spack pip pip3",
                 file_name(program));
}

Words with_help_spelt_out(Words words, const CLI::App& app) {
  if (words.empty() || !matches("help explain", words.front())) return words;
  const Words subcommands = subcommand_names(app);
  const std::string topic = words.size() > 1 ? words[1] : "";
  if (contains(subcommands, topic)) return {topic, "--help"};
  if (topic == "help") return {"--help"};
  if (words.front() == "explain") return words;
  if (topic.empty() || topic.starts_with('-')) return {"--help"};
  if (find_rule(topic) != nullptr) return {"explain", topic};
  throw InputError(
      "", "there is no subcommand " + topic + "; the nearest is " + nearest_name(subcommands, topic));
}

void refuse_mistyped_subcommand(const Words& words, const CLI::App& app) {
  constexpr unsigned kMostSlips = 2;
  if (words.empty() || !matches("[a-z][a-z][a-z][a-z]*", words.front()) || exists(words.front()) ||
      contains(words, "--python"))
    return;
  const std::string nearest = nearest_name(subcommand_names(app), words.front());
  if (llvm::StringRef(nearest).edit_distance(words.front()) <= kMostSlips && !is_build_tool(words.front()) &&
      !identify_driver(words.front()))
    throw InputError(words.front(), "No such file or directory; is the subcommand " + nearest + " meant?");
}

void refuse_misplaced_command(const Words& words, const CLI::App& app, bool parse_failed) {
  const std::string& subcommand = words.front();
  if (!matches("check fix run record snapshot", subcommand)) return;
  const bool runs_any = matches("run record", subcommand);
  size_t start = first_operand(words, *app.get_subcommand(subcommand));
  const bool has_dashes = start < words.size() && words[start] == "--";
  if (has_dashes) ++start;
  if (start >= words.size() || (has_dashes && runs_any)) return;
  Words command(words.begin() + static_cast<ptrdiff_t>(start), words.end());
  if (has_dashes && command.size() == 1) command = shell_split(command.front());
  if (command.empty()) return;
  const std::string& program = command.front();
  if (!has_dashes && !parse_failed && (exists(program) || program != file_name(program))) return;

  if (!runs_any && is_build_tool(program))
    throw InputError("", fmt::format("to run {} and explain a failure, use: accdoctor run -- {}",
                                     file_name(program), shell_join(command)));
  const bool is_command = identify_driver(program) || is_launcher(program) || is_build_tool(program) ||
                          (runs_any && !contains(command, "--"));
  if (has_dashes || !is_command) return;
  Words right{"accdoctor"};
  append(right, std::span(words).first(start).subspan(subcommand == "check" ? 1 : 0));
  right.emplace_back("--");
  append(right, command);
  throw InputError("", "-- is missing before the command; use: " + shell_join(right));
}

}  // namespace accdoctor
