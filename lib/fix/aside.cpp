#include "fix/aside.h"

#include <algorithm>
#include <utility>

#include "support/lists.h"
#include "support/system.h"

namespace accdoctor {
namespace {

// They only write further files, or start the program.
constexpr std::string_view kDropped =
    "-MD -MMD -MP -MF* -MT* -MQ* -MJ* -Wp,-MD* -Wp,-MMD* --generate-*dependencies-with-compile "
    "--dependency-* -save-temps* --save-temps* -keep --keep -keep-dir* --keep-dir* -dumpdir -dumpbase* "
    "-aux-info -run --run -run-args* --run-args* -time=* --time=* -odir* --output-directory* -fopt-info*=* "
    "-Mkeep*";
constexpr std::string_view kLinkerOutputs =
    "-Map --Map -o --output --dependency-file -dependency-file --out-implib --why-extract "
    "--print-archive-stats --reproduce";

class Redirector {
 public:
  Redirector(std::string scratch, const StandIns& stand_ins)
      : scratch_(std::move(scratch)), stand_ins_(stand_ins) {}

  Words rewrite(const Arguments& arguments, DriverKind syntax) {
    Words words;
    for (const Argument& argument : arguments) append(words, rewrite(argument, syntax));
    return words;
  }

 private:
  Words rewrite(const Argument& argument, DriverKind syntax) {
    if (argument.role == Role::output || (argument.role == Role::option && matches(kDropped, argument.name)))
      return {};
    if (argument.role == Role::input) return {stand_in(argument.values.front())};
    if (argument.role == Role::linker) {
      Words values;
      for (const std::string& value : expand_response_files(argument.values))
        append(values, for_linker(value));
      if (values == argument.values) return argument.words;
      return values.empty() ? values : spell_for_linker(syntax, values);
    }
    if (argument.role == Role::host_options) {
      const Words passed = rewrite(parse_arguments(DriverKind::gnu, argument.values), DriverKind::gnu);
      if (passed == argument.values) return argument.words;
      Words words;
      for (const std::string& word : passed) append(words, Words{"-Xcompiler", "\"" + word + "\""});
      return words;
    }
    // Modules are still read from the folder that they were to be written to.
    if (matches("-J* -module -module-dir", argument.name) && argument.role == Role::option) {
      return {"-I" + (argument.values.empty() ? argument.name.substr(2) : argument.values.front())};
    }
    return argument.words;
  }

  /// The linker's own -o goes. An option's value may come in a later argument.
  Words for_linker(const std::string& word) {
    const std::string option = std::exchange(awaiting_, "");
    const std::string name = word.substr(0, word.find('='));
    const auto is_output = [](const std::string& one) { return matches("-o --output", one); };
    if (!option.empty()) return is_output(option) ? Words{} : Words{elsewhere()};
    if (!matches(kLinkerOutputs, name)) return {stand_in(word)};
    if (name == word) awaiting_ = word;
    if (is_output(name)) return {};
    return {name == word ? word : name + "=" + elsewhere()};
  }

  std::string elsewhere() { return in_folder(scratch_, "side-output-" + std::to_string(++side_outputs_)); }

  [[nodiscard]] std::string stand_in(const std::string& path) const {
    const auto found = stand_ins_.empty() ? stand_ins_.end() : stand_ins_.find(real_path(path));
    return found == stand_ins_.end() ? path : found->second;
  }

  std::string scratch_;
  const StandIns& stand_ins_;
  std::string awaiting_;
  size_t side_outputs_ = 0;
};

bool compiles_fortran(const Command& command) {
  return std::ranges::any_of(command.arguments, [](const Argument& argument) {
    return argument.role == Role::source &&
           matches("*.f* *.F* *.cuf *.CUF", file_name(argument.values.front()));
  });
}

}  // namespace

Words words_aside(const Command& command, const std::string& output, const std::string& scratch,
                  const StandIns& stand_ins) {
  Words words = command.program;
  // An archive that -l names is found first in its stand-in's folder, which holds nothing else.
  for (const auto& [path, stand_in] : stand_ins) {
    const bool is_searched = std::ranges::any_of(command.arguments, [&](const Argument& argument) {
      return matches("lib*.a", file_name(stand_in)) && argument.role != Role::input &&
             std::ranges::any_of(argument.values, [&](const std::string& value) {
               const std::string name =
                   value.substr(argument.role == Role::library || !value.starts_with("-l") ? 0 : 2);
               return "lib" + name + ".a" == file_name(stand_in) || name == ":" + file_name(stand_in);
             });
    });
    if (is_searched) words.push_back("-L" + folder_of(stand_in));
  }
  if (compiles_fortran(command))
    append(words,
           command.driver.kind == DriverKind::nvhpc ? Words{"-module", scratch} : Words{"-J" + scratch});
  append(words, Redirector(scratch, stand_ins).rewrite(command.arguments, command.driver.kind));
  append(words, Words{"-o", output});
  return words;
}

Command compile_step(const Command& link, const Argument& source) {
  Command step = link;
  step.arguments.clear();
  for (const Argument& argument : link.arguments) {
    const bool is_option = argument.role == Role::host_options ||
                           (argument.role == Role::option && argument.name.starts_with('-'));
    const bool is_later_language =
        argument.name == "-x" && &argument > &source && link.driver.kind != DriverKind::nvcc;
    if (is_option && !is_later_language && !matches("-shared -link --link -dlink -r", argument.name))
      step.arguments.push_back(argument);
  }
  step.arguments.push_back({.name = "-c", .words = {"-c"}});
  step.arguments.push_back(source);
  return step;
}

}  // namespace accdoctor
