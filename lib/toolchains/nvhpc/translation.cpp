#include "toolchains/nvhpc/translation.h"

#include <array>

#include "support/lists.h"

namespace accdoctor {
namespace {

struct Equivalent {
  std::string_view options;
  std::string_view for_nvhpc;
};

// The linker's own options need nothing of the driver.
constexpr std::array kEquivalents{
    Equivalent{"-rdynamic", "-Wl,--export-dynamic"},
    Equivalent{"-s", "-Wl,--strip-all"},
    Equivalent{"-pthread", "-lpthread"},
    Equivalent{"-fopenmp -fopenmp=*", "-mp"},
    Equivalent{"-fopenacc", "-acc"},
    Equivalent{"-static", "-Bstatic"},
    Equivalent{"-mcmodel=medium -mcmodel=large", "-mcmodel=medium"},
    Equivalent{"-g[0-3] -ggdb* -gdwarf*", "-g"},
    Equivalent{"-O -Ofast -O[gsz]", "-O2"},
    // It links at a fixed address anyway, and the rest only concern a compiler's messages.
    Equivalent{"-no-pie -pipe -w -W* -pedantic* -m64 -fdiagnostics-* -lineinfo *-forward-unknown-*", ""},
};

constexpr std::string_view kCommonToAll = "-shared -r -g -O[0-3] -fPIC -fpic -D* -U* -I*";
// The fix that changes the driver brings these itself.
constexpr std::string_view kChosenAnew =
    "-arch -code -gencode -ccbin -cudart -cudadevrt -rdc* -acc* -ta[=:]* -gpu[=:]* -cuda* -M[a-z]* -mp -mp=* "
    "-stdpar* -c++libs "
    "-static-nvidia";

}  // namespace

std::optional<Words> translate(const Argument& argument, DriverKind from, DriverKind to) {
  Words words;
  switch (argument.role) {
    case Role::library:
    case Role::library_folder:
      for (const std::string& value : argument.values) words.push_back(argument.name + value);
      return words;
    case Role::linker:
      return spell_for_linker(to, argument.values);
    case Role::output:
      return Words{"-o", argument.values.front()};
    case Role::host_options:
      for (const Argument& passed : parse_arguments(DriverKind::gnu, argument.values))
        append(words, translate(passed, DriverKind::gnu, to).value_or(Words{}));
      return words;
    case Role::input:
    case Role::source:
      return argument.words;
    case Role::option:
      break;
  }
  if (argument.name == "-shared") return Words{argument.name};
  if (matches(kChosenAnew, argument.name) || is_header_name(argument.name)) return words;
  if (matches(kCommonToAll, argument.name) || from == to) return argument.words;
  for (const Equivalent& row : kEquivalents) {
    if (to == DriverKind::nvhpc && matches(row.options, argument.name)) return split(row.for_nvhpc, ' ');
  }
  return std::nullopt;
}

Words lost_in_translation(const Arguments& arguments, DriverKind from, DriverKind to) {
  Words lost;
  for (const Argument& argument : arguments) {
    if (argument.role == Role::host_options)
      append(lost,
             lost_in_translation(parse_arguments(DriverKind::gnu, argument.values), DriverKind::gnu, to));
    if (!translate(argument, from, to)) append(lost, argument.words);
  }
  return lost;
}

}  // namespace accdoctor
