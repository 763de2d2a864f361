#include "configuration.h"

#include <algorithm>
#include <array>
#include <set>
#include <sstream>

#include <fmt/format.h>

#include "check/identity.h"
#include "report/rule_pages.h"
#include "support/error.h"
#include "support/lists.h"
#include "support/reading.h"
#include "support/system.h"

namespace accdoctor {
namespace {

/// A repository is not always the user's own, so no key runs a program or names a file to write.
struct Key {
  std::string_view name;
  bool adds = false;  // to the command line's values, where the others give way to them
  bool is_path = false;
};

constexpr std::array kKeys{Key{"baseline", false, true},
                           Key{"color"},
                           Key{"driver-as"},
                           Key{"driver-version"},
                           Key{"fail-on"},
                           Key{"format"},
                           Key{"gpu"},
                           Key{"ignore", true},
                           Key{"ignore-path", true, true},
                           Key{"ignore-symbol", true},
                           Key{"jobs"},
                           Key{"no-exec"},
                           Key{"quiet"},
                           Key{"search", true, true},
                           Key{"timeout"},
                           Key{"verbose"}};

std::string find_file() {
  const std::string root = repository_root();
  for (std::string folder = real_path(".");; folder = folder_of(folder)) {
    if (const std::string path = in_folder(folder, ".accdoctor.toml"); is_file(path))
      return path_within(path, ".");
    if (folder.size() <= root.size()) return "";
  }
}

/// CLI11 would take a # in a string for a comment, and cannot read an array whose [ ends its line.
std::string without_comments(std::string_view text) {
  std::string result;
  int open_arrays = 0;
  for (const std::string& line : split(text, '\n')) {
    char quote = '\0';
    // CLI11 takes quadratic memory for the dots of a table's name.
    int dots_left = 100;
    for (const char c : line) {
      if (c == '#' && quote == '\0') break;
      if (c == '\0') throw InputError("", "not a text file");
      if (c == '.' && quote == '\0' && --dots_left < 0)
        throw InputError("", "tables nest deeper than the limit of 100");
      if (c == quote) {
        quote = '\0';
      } else if (quote == '\0' && (c == '"' || c == '\'')) {
        quote = c;
      } else if (quote == '\0' && (c == '[' || c == ']')) {
        open_arrays += c == '[' ? 1 : -1;
      }
      result += c;
    }
    result += open_arrays > 0 ? ' ' : '\n';
  }
  if (open_arrays > 0) throw InputError("", "a [ is never closed");
  return result;
}

const Key& key_of(const CLI::ConfigItem& item, const CLI::App& command) {
  Words tables;
  for (const CLI::App* subcommand : command.get_parent()->get_subcommands(nullptr)) {
    if (subcommand->get_option_no_throw("--config") != nullptr) tables.push_back(subcommand->get_name());
  }
  if (const std::string table = join(item.parents, "."); !table.empty() && !contains(tables, table))
    throw InputError(
        "", fmt::format("there is no table [{}]; the nearest is [{}]", table, nearest_name(tables, table)));
  const auto* key = std::ranges::find(kKeys, item.name, &Key::name);
  if (key != kKeys.end()) return *key;
  if (command.get_parent()->get_subcommand("check")->get_option_no_throw("--" + item.name) != nullptr)
    throw InputError("", item.name + " can be given only on the command line");
  Words names;
  for (const Key& one : kKeys) names.emplace_back(one.name);
  throw InputError(
      "", fmt::format("there is no key {}; the nearest is {}", item.name, nearest_name(names, item.name)));
}

void apply(const CLI::ConfigItem& item, const std::string& folder, const std::set<std::string>& given,
           CLI::App& command) {
  const Key& key = key_of(item, command);
  Words values = item.inputs;
  std::erase(values, "");
  for (std::string& value : values) {
    if (key.name == "ignore") rule_page(value);
    const bool is_anywhere =
        key.name == "ignore-path" && (value.starts_with('*') || value.find('/') == std::string::npos);
    if (key.is_path && !is_anywhere) value = in_folder(folder, value);
  }
  // Each subcommand has formats of its own.
  const std::string meant_for =
      item.parents.empty() && key.name == "format" ? "check" : join(item.parents, ".");
  CLI::Option* option = command.get_option_no_throw("--" + item.name);
  if (option == nullptr || values.empty() || (!meant_for.empty() && meant_for != command.get_name()) ||
      (given.contains(option->get_name()) && !key.adds))
    return;
  // A table's value replaces the one above it.
  if (!key.adds) option->clear();
  option->add_result(values);
  option->run_callback();
}

}  // namespace

void apply_configuration(CLI::App& command, const ConfigurationChoice& choice) {
  const std::string path = choice.file.empty() && !choice.is_off ? find_file() : choice.file;
  if (path.empty()) return;
  if (is_irregular(path)) throw InputError(path, "not a regular file");
  const std::string saved = without_terminal_codes(read_text_file(path));
  CLI::ConfigTOML format;
  format.comment('\0');
  std::set<std::string> given;
  for (const CLI::Option* option : command.get_options()) {
    if (option->count() != 0) given.insert(option->get_name());
  }
  try {
    std::istringstream text(without_comments(saved));
    for (const CLI::ConfigItem& item : format.from_config(text)) {
      // These two mark where a table starts and ends.
      if (item.name != "++" && item.name != "--") apply(item, folder_of(path), given, command);
    }
  } catch (const InputError& error) {
    throw InputError(path, error.what());
  } catch (const CLI::Error& error) {
    throw InputError(path, error.what());
  }
}

}  // namespace accdoctor
