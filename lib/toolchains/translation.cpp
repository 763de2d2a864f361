#include "toolchains/edits.h"

namespace accdoctor {
namespace {

constexpr std::string_view kCommonToAll = "-shared -r -g -O[0-3] -fPIC -fpic -D* -U* -I*";

bool is_chosen_anew(const Argument& argument) {
  return any_of(all_driver_kinds(),
                [&](const DriverKind* kind) { return matches(kind->chosen_anew, argument.name); });
}

}  // namespace

std::optional<Words> translate(const Argument& argument, const DriverKind& from, const DriverKind& to) {
  Words words;
  switch (argument.role) {
    case Role::library:
    case Role::library_folder:
      for (const std::string& value : argument.values) words.push_back(argument.name + value);
      return words;
    case Role::linker:
      return spell_for_linker(to.syntax, argument.values);
    case Role::output:
      return Words{"-o", argument.values.front()};
    case Role::host_options:
      for (const Argument& passed : parse_arguments(Tool::compiler, argument.values))
        append(words, translate(passed, drivers::gcc, to).value_or(Words{}));
      return words;
    case Role::input:
    case Role::source:
      return argument.words;
    case Role::option:
      break;
  }
  if (argument.name == "-shared") return Words{argument.name};
  if (is_chosen_anew(argument) || is_header_name(argument.name)) return words;
  if (matches(kCommonToAll, argument.name) || &from == &to ||
      (from.takes_common_options && to.takes_common_options))
    return argument.words;
  for (const Equivalent& row : to.equivalents) {
    if (matches(row.options, argument.name)) return split(row.words, ' ');
  }
  return std::nullopt;
}

Words lost_in_translation(const Arguments& arguments, const DriverKind& from, const DriverKind& to) {
  Words lost;
  for (const Argument& argument : arguments) {
    if (argument.role == Role::host_options)
      append(lost, lost_in_translation(parse_arguments(Tool::compiler, argument.values), drivers::gcc, to));
    if (!translate(argument, from, to)) append(lost, argument.words);
  }
  return lost;
}

}  // namespace accdoctor
