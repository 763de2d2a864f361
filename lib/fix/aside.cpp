#include "fix/aside.h"

#include <algorithm>
#include <utility>

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/Program.h>
#include <llvm/Support/raw_ostream.h>

#include "link/inputs.h"
#include "support/error.h"
#include "support/lists.h"
#include "support/reading.h"
#include "support/system.h"

namespace accdoctor {
namespace {

// They only write further files, or start the program.
constexpr std::string_view kDropped =
    "-MD -MMD -MP -MF* -MT* -MQ* -MJ* -Wp,-MD* -Wp,-MMD* --generate-*dependencies-with-compile "
    "--dependency-* -save-temps* --save-temps* -keep --keep -keep-dir* --keep-dir* -dumpdir -dumpbase* "
    "-aux-info -run --run -run-args* --run-args* -time=* --time=* -odir* --output-directory* -fopt-info*=* "
    "-Mkeep* -time --time -fdevice-time-trace* --fdevice-time-trace* -Wa,-a* -fdump-* "
    "-fsave-optimization-record* -foptimization-record-* -ftime-trace* -fstack-usage -fcallgraph-info*";
constexpr std::string_view kLinkerOutputs =
    "-Map --Map --dependency-file -dependency-file --out-implib --why-extract "
    "--print-archive-stats --reproduce --thinlto-cache-dir";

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
        values.push_back(for_linker(value));
      if (values == argument.values) return argument.words;
      return spell_for_linker(syntax, values);
    }
    if (argument.role == Role::host_options) {
      const Words passed = rewrite(parse_arguments(DriverKind::gnu, argument.values), DriverKind::gnu);
      if (passed == argument.values) return argument.words;
      Words words;
      for (const std::string& word : passed) append(words, Words{"-Xcompiler", "\"" + word + "\""});
      return words;
    }
    if (argument.name == "-Xpreprocessor") {
      const bool is_its_file =
          std::exchange(awaits_output_, matches("-MD -MMD -MF", argument.values.front()));
      return is_its_file ? Words{argument.name, elsewhere()} : argument.words;
    }
    // Modules are still read from the folder that they were to be written to.
    if (matches("-J* -module -module-dir", argument.name) && argument.role == Role::option) {
      return {"-I" + (argument.values.empty() ? argument.name.substr(2) : argument.values.front())};
    }
    return argument.words;
  }

  /// An option's value may come in a later argument.
  std::string for_linker(const std::string& word) {
    if (std::exchange(awaits_output_, false)) return elsewhere();
    const std::string name = word.substr(0, word.find('='));
    if (!matches(kLinkerOutputs, name)) return stand_in(word);
    awaits_output_ = name == word;
    return awaits_output_ ? word : name + "=" + elsewhere();
  }

  std::string elsewhere() { return in_folder(scratch_, "side-output-" + std::to_string(++side_outputs_)); }

  [[nodiscard]] std::string stand_in(const std::string& path) const {
    const auto found = stand_ins_.empty() ? stand_ins_.end() : stand_ins_.find(real_path(path));
    return found == stand_ins_.end() ? path : found->second;
  }

  std::string scratch_;
  const StandIns& stand_ins_;
  bool awaits_output_ = false;
  size_t side_outputs_ = 0;
};

bool searches_for(const Command& command, const std::string& archive) {
  if (!matches("lib*.a", archive)) return false;
  for (const Argument& argument : command.arguments) {
    if (argument.role == Role::input) continue;
    for (const std::string& value : argument.values) {
      const std::string name =
          argument.role != Role::library && value.starts_with("-l") ? value.substr(2) : value;
      if (contains(library_file_names(name, true), archive)) return true;
    }
  }
  return false;
}

bool compiles_fortran(const Command& command) {
  return std::ranges::any_of(command.arguments, [](const Argument& argument) {
    if (argument.name == "-x") return matches("f*", join(argument.values, ""));
    return argument.role == Role::source &&
           matches("*.[fF] *.[fF][0-9][0-9] *.for *.FOR *.ftn *.fpp *.cuf *.CUF", argument.values.front());
  });
}

}  // namespace

Words words_aside(const Command& command, const std::string& output, const std::string& scratch,
                  const StandIns& stand_ins) {
  Words words = command.program;
  // An archive that -l names is found first in its stand-in's folder, which holds nothing else.
  for (const auto& [path, stand_in] : stand_ins) {
    if (searches_for(command, file_name(stand_in))) words.push_back("-L" + folder_of(stand_in));
  }
  if (compiles_fortran(command))
    append(words, command.driver.kind == DriverKind::nvhpc ? Words{"-module", scratch}
                                                           : Words{"-J" + scratch, "-I" + scratch});
  append(words, Redirector(scratch, stand_ins).rewrite(command.arguments, command.driver.kind));
  append(words, Words{"-o", output});
  return words;
}

void require_redirectable(const Command& command) {
  const std::string output = command.output();
  if (is_folder(output)) throw InputError(output, "the command's output is a folder");
  if (is_source_name(output)) throw InputError(output, "the command's output has the name of a source file");
  for (const Argument& argument : command.arguments) {
    const bool is_file_argument = argument.role == Role::input || argument.role == Role::source;
    if (is_file_argument && argument.values.front() == "-")
      throw InputError("", "fix cannot compile a source from standard input");
    if (is_file_argument && is_same_file(argument.values.front(), output))
      throw InputError(output, "is both an input and the output of the command");
    const bool is_passed_on = argument.role == Role::linker || argument.role == Role::host_options;
    const bool moves_output =
        is_passed_on ? std::ranges::any_of(expand_response_files(argument.values),
                                           [](const std::string& value) {
                                             return matches("-o --output --output=* -Wl,-o,*", value);
                                           })
                     : matches("-odir* --output-directory*", argument.name) &&
                           find_option(command.arguments, "-o") == nullptr;
    if (moves_output)
      throw InputError("", shell_join(argument.words) + ": name the command's output with a plain -o");
  }
}

std::optional<std::string> find_shadowing_module(const Command& command, const std::string& scratch) {
  if (command.driver.kind == DriverKind::nvhpc ||
      find_option(command.arguments, "-J* -module -module-dir") != nullptr)
    return std::nullopt;
  for (const std::string& fresh : list_folder(scratch, "*.mod *.smod")) {
    if (is_file(file_name(fresh)) && read_file(file_name(fresh)) != read_file(fresh)) return file_name(fresh);
  }
  return std::nullopt;
}

Words within_system_limit(const Words& words, size_t program_words, const std::string& file) {
  const std::vector<llvm::StringRef> all(words.begin(), words.end());
  if (llvm::sys::commandLineFitsWithinSystemLimits(words.front(), all)) return words;
  std::error_code error;
  llvm::raw_fd_ostream stream(file, error);
  if (error) throw InputError(file, error.message());
  for (const llvm::StringRef word : llvm::drop_begin(all, program_words)) {
    llvm::sys::printArg(stream, word, /*Quote=*/true);
    stream << '\n';
  }
  Words shortened(words.begin(), words.begin() + static_cast<ptrdiff_t>(program_words));
  shortened.push_back("@" + file);
  return shortened;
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
  // Under -Werror Clang refuses the options that are for the link.
  if (matches("*clang*", file_name(link.driver.program)))
    step.arguments.push_back({.name = "-Qunused-arguments", .words = {"-Qunused-arguments"}});
  step.arguments.push_back(source);
  return step;
}

}  // namespace accdoctor
