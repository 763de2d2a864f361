#include "toolchains/refusals.h"

#include <algorithm>

#include "support/lists.h"
#include "support/system.h"

namespace accdoctor {
namespace {

bool is_nvhpc_option(const Argument& argument) {
  return argument.role == Role::option &&
         matches(
             "-acc -acc[=:]* -noacc -ta[=:]* -gpu -gpu[=:]* -cuda -cuda=* -cudalib* -M[a-z][a-z]* -mp -mp=* "
             "-stdpar* -tp -tp=* -fortranlibs -pgf90libs -c++libs -static-nvidia",
             argument.name);
}

bool is_host_option(const Argument& argument) {
  const std::string& word = argument.words.front();
  return word.starts_with('-') && read_option(Tool::nvcc, word).row == nullptr &&
         read_option(Tool::compiler, word).row != nullptr && !is_nvhpc_option(argument);
}

/// How nvcc is given what it would not take as it stands.
std::optional<Words> for_nvcc(const Argument& argument) {
  if (argument.name == "-Wl") return spell_for_linker(DriverKind::nvcc, argument.values);
  if (argument.role == Role::input) return spell_file(DriverKind::nvcc, argument.values.front());
  if (is_header_name(argument.name) || is_nvhpc_option(argument)) return Words{};
  if (!is_host_option(argument) && !matches("-Ofast -O[gsz]", argument.name)) return std::nullopt;
  Words words;
  for (const std::string& word : argument.words)
    append(words, spell_for_host_compiler(DriverKind::nvcc, word));
  return words;
}

bool nvcc_refuses(const Argument& argument, bool forwards) {
  if (argument.role == Role::input) return matches("*.so.[0-9]* *.lo *.la *.ld", argument.values.front());
  if (argument.role == Role::source) return is_fortran_name(argument.values.front());
  if (is_header_name(argument.name) || matches("-Ofast -O[gsz]", argument.name)) return true;
  // A later nvcc may have learnt one of the host's rarer options.
  return !forwards &&
         (is_nvhpc_option(argument) ||
          (is_host_option(argument) && matches("-Wl -Wall -Wextra -fopenmp* -fopenacc -fPI[CE] -fpi[ce] "
                                               "-fsanitize=* -flto* -fuse-ld=* -pthread "
                                               "-rdynamic -static -static-lib* -pie -no-pie -march=* "
                                               "-mtune=* -mcmodel=* --coverage -ggdb* -s",
                                               argument.name)));
}

}  // namespace

std::vector<Refusal> foresee_refusals(const LinkPlan& plan, const Command& command) {
  const Driver& driver = plan.host_driver;
  std::vector<Refusal> refusals;
  if (driver.kind == DriverKind::gnu && !plan.stand_in && command.driver.kind != DriverKind::cray) {
    for (const Argument& argument : command.arguments) {
      if (is_nvhpc_option(argument))
        refusals.push_back({driver.program, argument.name, argument.index, Words{}, true});
    }
  }
  if (command.driver.kind != DriverKind::nvcc) return refusals;
  const bool forwards = find_option(command.arguments, "*-forward-unknown-*") != nullptr ||
                        matches("*-forward-unknown-*", environment_variable("NVCC_PREPEND_FLAGS") +
                                                           environment_variable("NVCC_APPEND_FLAGS"));
  for (const std::string& file : command.response_files)
    refusals.push_back({driver.program, file, std::nullopt, spell_for_nvcc(file)});
  for (const Argument& argument : command.arguments) {
    if (nvcc_refuses(argument, forwards))
      refusals.push_back({driver.program, argument.words.front(), argument.index, for_nvcc(argument),
                          is_nvhpc_option(argument)});
  }
  return refusals;
}

std::optional<Words> spell_for_nvcc(const std::string& word) {
  if (word.starts_with('@')) return Words{"--options-file", word.substr(1)};
  if (word.starts_with('-') && read_option(Tool::nvcc, word).row != nullptr) return std::nullopt;
  return word.empty() ? std::nullopt : for_nvcc(parse_arguments(DriverKind::nvcc, {word}).front());
}

std::optional<Refusal> locate_refusal(const Command& command, const std::string& tool,
                                      const std::string& word) {
  const auto argument = std::ranges::find_if(command.arguments, [&](const Argument& one) {
    return contains(one.words, word) || contains(one.values, word);
  });
  if (argument == command.arguments.end()) return std::nullopt;
  const bool by_nvcc = command.driver.kind == DriverKind::nvcc && tool == "nvcc";
  return Refusal{tool, word, argument->index, by_nvcc ? for_nvcc(*argument) : std::nullopt};
}

}  // namespace accdoctor
