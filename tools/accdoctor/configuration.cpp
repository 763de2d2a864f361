#include "configuration.h"

#include <algorithm>
#include <array>
#include <set>

#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Regex.h>
#include <toml++/toml.h>

#include "output/ci.h"
#include "output/identity.h"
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

constexpr std::array kKeys{Key{"allow-undecided"},
                           Key{"baseline", false, true},
                           Key{"color"},
                           Key{"driver-as"},
                           Key{"driver-version"},
                           Key{"fail-on"},
                           Key{"format"},
                           Key{"fortran-sources"},
                           Key{"gpu"},
                           Key{"ignore", true},
                           Key{"ignore-path", true, true},
                           Key{"ignore-symbol", true},
                           Key{"jobs"},
                           Key{"no-exec"},
                           Key{"predict"},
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

/// A word without quotes counts as a string, as in fail-on = error.
std::string with_quoted_words(const std::string& text) {
  const llvm::Regex bare(R"(^([^"'#=]*=[[:space:]]*\[?)([^"'#[]*)(#.*)?$)");
  std::string result;
  for (const llvm::StringRef line : llvm::split(text, '\n')) {
    llvm::SmallVector<llvm::StringRef> parts;
    if (!bare.match(line, &parts) || parts[2].trim().empty()) {
      result += line.str() + "\n";
      continue;
    }
    Words values;
    for (const llvm::StringRef value : llvm::split(parts[2].trim().rtrim(']'), ',')) {
      if (!value.trim().empty()) values.push_back("'" + value.trim().str() + "'");
    }
    result += fmt::format("{}[{}{}\n", parts[1].rtrim('[').str(), join(values, ", "),
                          parts[1].ends_with("[") && !parts[2].contains(']') ? "," : "]");
  }
  return result;
}

toml::table parse_toml(const std::string& text) {
  if (text.find('\0') != std::string::npos) throw InputError("", "not a text file");
  // toml++ follows the parts of a dotted name by recursion.
  for (const llvm::StringRef line : llvm::split(text, '\n')) {
    if (line.count('.') > 5000) throw InputError("", "tables nest deeper than the limit of 5,000");
  }
  try {
    return toml::parse(text);
  } catch (const toml::parse_error& error) {
    try {
      return toml::parse(with_quoted_words(text));
    } catch (const toml::parse_error&) {
      throw InputError("", fmt::format("line {}: {}", error.source().begin.line, error.description()));
    }
  }
}

/// A key with its values, as a command line would have them.
struct Item {
  std::string table;
  std::string name;
  Words values;
};

Words values_of(const toml::node& node, const std::string& name) {
  if (const toml::array* list = node.as_array()) {
    Words values;
    for (const toml::node& element : *list) append(values, values_of(element, name));
    return values;
  }
  if (const auto* text = node.as_string()) return {text->get()};
  if (const auto* number = node.as_integer()) return {std::to_string(number->get())};
  // 9.0 is a GPU, and 9 is none.
  if (const auto* number = node.as_floating_point()) return {fmt::format("{:#}", number->get())};
  if (const auto* truth = node.as_boolean()) return {truth->get() ? "true" : "false"};
  throw InputError("", name + " needs a text, a number, true or false, or a list of them");
}

/// A table's items come after those outside any, which they replace.
std::vector<Item> items_of(const toml::table& table, const std::string& title) {
  std::vector<Item> items;
  std::vector<Item> nested;
  for (const auto& [key, node] : table) {
    const std::string name(key.str());
    if (const toml::table* inner = node.as_table()) {
      append(nested, items_of(*inner, title.empty() ? name : fmt::format("{}.{}", title, name)));
    } else {
      items.push_back({title, name, values_of(node, name)});
    }
  }
  append(items, nested);
  return items;
}

const Key& key_of(const Item& item, const CLI::App& command) {
  Words tables;
  for (const CLI::App* subcommand : command.get_parent()->get_subcommands(nullptr)) {
    if (subcommand->get_option_no_throw("--config") != nullptr) tables.push_back(subcommand->get_name());
  }
  if (const std::string& table = item.table; !table.empty() && !contains(tables, table))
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

void apply(const Item& item, const std::string& folder, const std::set<std::string>& given,
           CLI::App& command) {
  const Key& key = key_of(item, command);
  Words values = item.values;
  std::erase(values, "");
  for (std::string& value : values) {
    if (key.name == "ignore") rule_page(value);
    const bool is_anywhere =
        key.name == "ignore-path" && (value.starts_with('*') || value.find('/') == std::string::npos);
    if (key.is_path && !is_anywhere) value = in_folder(folder, value);
  }
  // Each subcommand has formats of its own.
  const std::string meant_for = item.table.empty() && key.name == "format" ? "check" : item.table;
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
  std::set<std::string> given;
  for (const CLI::Option* option : command.get_options()) {
    if (option->count() != 0) given.insert(option->get_name());
  }
  try {
    for (const Item& item : items_of(parse_toml(saved), "")) apply(item, folder_of(path), given, command);
  } catch (const InputError& error) {
    throw InputError(path, error.what());
  } catch (const CLI::Error& error) {
    throw InputError(path, error.what());
  }
}

}  // namespace accdoctor
