#include "support/system.h"
#include "toolchains/cuda/cuda.h"
#include "toolchains/nvhpc/nvhpc.h"

namespace accdoctor {
namespace {

bool is_host_option(const Argument& argument) {
  const std::string& word = argument.words.front();
  return word.starts_with('-') && read_option(Tool::nvcc, word).row == nullptr &&
         read_option(Tool::compiler, word).row != nullptr && !is_nvhpc_option(argument);
}

bool nvcc_refuses(const Argument& argument, bool forwards) {
  if (argument.role == Role::input) return matches("*.so.[0-9]* *.lo *.la *.ld", argument.values.front());
  if (argument.role == Role::source) return is_fortran_name(argument.values.front());
  if (is_header_name(argument.name) || matches("-Ofast -O[gsz]", argument.name)) return true;
  // A later nvcc may have learnt one of the host's rarer options.
  return !forwards && (is_nvhpc_option(argument) ||
                       (is_host_option(argument) &&
                        matches("-Wl -Wall -Wextra -fopenmp* -fopenacc -fPI[CE] -fpi[ce] -fsanitize=* -flto* "
                                "-fuse-ld=* -pthread -rdynamic -static -static-lib* -pie -no-pie -march=* "
                                "-mtune=* -mcmodel=* --coverage -ggdb* -s",
                                argument.name)));
}

}  // namespace

std::optional<Words> for_nvcc(const Argument& argument) {
  if (argument.name == "-Wl") return spell_for_linker(Tool::nvcc, argument.values);
  if (argument.role == Role::input) return spell_file(Tool::nvcc, argument.values.front());
  if (is_header_name(argument.name) || is_nvhpc_option(argument)) return Words{};
  if (!is_host_option(argument) && !matches("-Ofast -O[gsz]", argument.name)) return std::nullopt;
  Words words;
  for (const std::string& word : argument.words) append(words, spell_for_host_compiler(Tool::nvcc, word));
  return words;
}

std::optional<Words> spell_for_nvcc(const std::string& word) {
  if (word.starts_with('@')) return Words{"--options-file", word.substr(1)};
  if (word.starts_with('-') && read_option(Tool::nvcc, word).row != nullptr) return std::nullopt;
  return word.empty() ? std::nullopt : for_nvcc(parse_arguments(Tool::nvcc, {word}).front());
}

std::vector<Refusal> foresee_nvcc_refusals(const LinkPlan& plan, const Command& command) {
  if (command.driver.kind != &drivers::nvcc) return {};
  const std::string& nvcc = plan.host_driver.program;
  const bool forwards = find_option(command.arguments, "*-forward-unknown-*") != nullptr ||
                        matches("*-forward-unknown-*", environment_variable("NVCC_PREPEND_FLAGS") +
                                                           environment_variable("NVCC_APPEND_FLAGS"));
  std::vector<Refusal> refusals;
  for (const std::string& file : command.response_files)
    refusals.push_back({nvcc, file, std::nullopt, spell_for_nvcc(file)});
  for (const Argument& argument : command.arguments) {
    if (nvcc_refuses(argument, forwards))
      refusals.push_back({nvcc, argument.words.front(), argument.index, for_nvcc(argument),
                          is_nvhpc_option(argument) ? &drivers::nvhpc : nullptr});
  }
  return refusals;
}

}  // namespace accdoctor
