#include "trial/aside.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Program.h>
#include <llvm/Support/raw_ostream.h>

#include "support/error.h"
#include "support/reading.h"
#include "support/response_files.h"
#include "support/system.h"
#include "toolchains/link_plan.h"
#include "toolchains/linker.h"

namespace accdoctor {
namespace {

/// Of an option that no table has. A plain word is a path only if it exists, or the option's name says so.
bool may_name_path(const std::string& name, const std::string& value) {
  if (value.empty() || (!matches("*[!0-9.]*", value) && !exists(value))) return false;
  return matches("*/* *.*", value) || exists(value) ||
         matches(
             "*file* *dir* *path* *out* *dump* *log* *[Mm]ap* *report* *trace* *stat* *save* *cache* *list* "
             "*print* *write* *emit* *record* *note* *dep*",
             replaced(name, "profile", ""));
}

/// Follows the words of one command into each tool that they are passed on to.
class Redirector {
 public:
  /// With an empty `scratch`, all that is written stays where it is.
  Redirector(Tool driver, std::string scratch, const StandIns& stand_ins)
      : driver_(driver), scratch_(std::move(scratch)), stand_ins_(stand_ins) {}

  Aside redirect(const Words& words) && {
    aside_.words = rewrite(driver_, words, /*is_passed_on=*/false);
    return std::move(aside_);
  }

 private:
  /// An option's value may come in a later argument, as in -Xlinker -Map -Xlinker FILE.
  struct Open {
    OptionWord option;
    std::string word;
    bool awaits_value = false;
  };

  Words rewrite(Tool tool, const Words& words, bool is_passed_on) {
    Words result;
    for (const std::string& word : expand_linker_words(words)) {
      const Open before = std::exchange(open_[{tool, is_passed_on}], {});
      if (before.awaits_value) {
        append(result, rewrite(tool, before.option, {before.word, word}, word, is_passed_on));
      } else if (!word.starts_with('-') || word == "-") {
        // A source or a binary is the next input, rather than an unknown option's value.
        if (!before.word.empty() && !is_source_name(word) && !has_binary_magic(word) &&
            may_name_path(before.word, word)) {
          stop_at_unknown(before.word + " " + word);
          note_untried(tool, {before.word, unused_path()}, is_passed_on);
        }
        // ptxas and the plugins have options without a dash too.
        append(result, tool == Tool::backend ? start_option(tool, word, true) : Words{stand_in(word)});
      } else {
        append(result, start_option(tool, word, is_passed_on));
      }
    }
    return result;
  }

  Words start_option(Tool tool, const std::string& word, bool is_passed_on) {
    OptionWord option = read_option(tool, tool == Tool::compiler ? usual_spelling(word) : word);
    const Tool reader = option.row == nullptr ? receiver_of_unknown(tool) : tool;
    if (reader != tool) option = read_option(reader, usual_spelling(word));
    if (option.takes_next_word()) {
      open_[{tool, is_passed_on}] = {option, word, true};
      return {};
    }
    if (option.row == nullptr && !option.value && word.starts_with('-'))
      open_[{tool, is_passed_on}].word = word;
    return rewrite(reader, option, {word}, option.value.value_or(""), is_passed_on);
  }

  /// One whole option, which `words` spell.
  Words rewrite(Tool tool, const OptionWord& option, const Words& words, const std::string& value,
                bool is_passed_on) {
    const Effect effect = option.effect();
    if (effect == Effect::runs_output) return {};
    if (effect == Effect::passes_on) return pass_on(tool, option, words, value);
    if (scratch_.empty()) return words;
    switch (effect) {
      case Effect::unknown:
        if (!may_name_path(option.name, value)) break;
        stop_at_unknown(words.front());
        note_untried(tool, {option.name + "=" + unused_path()}, is_passed_on);
        break;
      case Effect::holds_options:
        read_options_file(option, value);
        [[fallthrough]];
      case Effect::chooses_tool:
        aside_.chosen_tools.push_back(value);
        break;
      case Effect::uncontained:
        stop(fmt::format("{} could write anywhere", option.name));
        break;
      case Effect::sets_output:
        if (is_passed_on) stop(fmt::format("{} names the output without telling the driver", option.name));
        return {};
      case Effect::writes:
        if (value.empty()) break;
        return words.size() == 1 ? Words{option.name + "=" + elsewhere(value)}
                                 : Words{words.front(), elsewhere(value)};
      case Effect::leaves_files:
        if (value.empty()) {
          note_untried(tool, words, is_passed_on);
        } else {
          aside_.side_files.push_back(value);
          const std::string folder =
              matches("*keep-dir -odir --output-directory", option.name) ? value : folder_of(value);
          if (!is_folder(folder) && matches("-MF *-dir -odir *-output*", option.name))
            aside_.absent_folder = folder;
        }
        return {};
      case Effect::leaves_parts:
        aside_.lacks_parts = true;
        note_untried(tool, {option.name}, is_passed_on);
        // The same calls and the same runtime, without the notes.
        return option.name == "--coverage" ? Words{"-fprofile-arcs"} : Words{};
      case Effect::writes_modules:
        // Modules are still read from the folder that they were to be written to.
        return {option.name,
                is_folder(value) || option.name != "-J" ? scratch_ : in_folder(scratch_, "absent"),
                "-I" + value};
      default:
        break;
    }
    return words;
  }

  Words pass_on(Tool tool, const OptionWord& option, const Words& words, const std::string& value) {
    const Tool receiver = option.row->receiver;
    const Words passed = passed_words(tool, option, value);
    const Words rewritten = rewrite(receiver, passed, true);
    if (rewritten == passed) return words;
    if (rewritten.empty()) return {};
    if (option.row->role == Role::linker) return spell_for_linker(tool, rewritten);
    Words respelt;
    for (const std::string& word : rewritten) {
      if (has_list_values(tool)) {
        append(respelt, Words{option.name, "\"" + word + "\""});
      } else if (option.name.ends_with(',')) {
        append(respelt, Words{receiver == Tool::assembler ? "-Xassembler" : "-Xpreprocessor", word});
      } else if (option.name.starts_with("-foffload")) {
        stop(option.name + " has an option that writes files");
      } else {
        append(respelt, Words{option.name, word});
      }
    }
    return respelt;
  }

  /// A specs or configuration file is not rewritten, so it must have nothing to rewrite.
  void read_options_file(const OptionWord& option, const std::string& path) {
    const std::string text = is_file(path) ? read_text_file(path) : "";
    llvm::SmallVector<llvm::StringRef> words;
    llvm::SplitString(text, words, " \t\r\n,:;{}");
    for (const llvm::StringRef word : words) {
      for (const Tool tool : {Tool::compiler, Tool::linker}) {
        const Effect effect = word.starts_with("-") ? read_option(tool, word.str()).effect() : Effect::none;
        if (contains(std::array{Effect::writes, Effect::leaves_files, Effect::uncontained}, effect) &&
            !word.starts_with("-iplugindir") && !word.starts_with("-fplugin=annobin"))
          stop(fmt::format("the file of {} has {}", option.name, word.split('=').first.str()));
      }
    }
  }

  /// Where the real one cannot be written, neither can this, and the tool says so itself.
  std::string elsewhere(const std::string& path) {
    aside_.side_files.push_back(path);
    return in_folder(scratch_, fmt::format("{}side-output-{}", is_folder(folder_of(path)) ? "" : "absent/",
                                           aside_.side_files.size()));
  }

  [[nodiscard]] std::string stand_in(const std::string& path) const {
    const auto found = stand_ins_.empty() ? stand_ins_.end() : stand_ins_.find(real_path(path));
    return found == stand_ins_.end() ? path : found->second;
  }

  [[nodiscard]] std::string unused_path() const { return in_folder(scratch_, "unknown-value"); }

  void note_untried(Tool tool, const Words& words, bool is_passed_on) {
    if (!is_passed_on) append(aside_.untried, words);
    if (is_passed_on && tool == Tool::linker && driver_ == Tool::compiler)
      append(aside_.untried, spell_for_linker(Tool::compiler, words));
  }

  void stop_at_unknown(const std::string& option) {
    stop(fmt::format("{} is not known, and may name a file to write",
                     option.substr(0, option.find_first_of("= "))));
  }

  void stop(std::string why) {
    if (aside_.obstacle.empty()) aside_.obstacle = std::move(why);
  }

  Tool driver_;
  std::string scratch_;
  const StandIns& stand_ins_;
  std::map<std::pair<Tool, bool>, Open> open_;
  Aside aside_;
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
  return any_of(command.arguments, [](const Argument& argument) {
    if (argument.name == "-x") return matches("f*", join(argument.values, ""));
    return argument.role == Role::source && is_fortran_name(argument.values.front());
  });
}

/// The driver without its launcher, which has a cache to write. An archive that -l names is found first in
/// its stand-in's folder, which holds nothing else.
Words first_words(const Command& command, const StandIns& stand_ins) {
  Words words{command.program.back()};
  for (const auto& [path, stand_in] : stand_ins) {
    if (searches_for(command, file_name(stand_in))) words.push_back("-L" + folder_of(stand_in));
  }
  return words;
}

Words argument_words(const Command& command) {
  Words words;
  for (const Argument& argument : command.arguments) append(words, argument.words);
  return words;
}

Words added_by_variables(std::string_view names) {
  Words words;
  for (const std::string& name : split(names, ' ')) append(words, shell_split(environment_variable(name)));
  return words;
}

}  // namespace

Aside put_aside(const Command& command, const std::string& output, const std::string& scratch,
                const StandIns& stand_ins) {
  if (command.target == LinkTarget::msvc)
    return {.obstacle = "it is a link for Windows, and link.exe is not modelled"};
  const DriverKind& kind = *command.driver.kind;
  Words given = added_by_variables(kind.first_variable);
  append(given, argument_words(command));
  append(given, added_by_variables(kind.last_variable));
  Aside aside = Redirector(kind.syntax, scratch, stand_ins).redirect(given);
  if (kind.uses_shell && matches(R"-(*[\>\;\|\&\`]* *$(*)-", join(given, "")))
    aside.obstacle =
        fmt::format("{} hands its arguments to a shell, which would act on one of them", kind.title);
  for (const std::string& variable : split(kind.passed_variables, ' ')) {
    const Words added = added_by_variables(variable);
    const Aside of_wrapper = Redirector(Tool::compiler, scratch, {}).redirect(added);
    if (of_wrapper.words != added || !of_wrapper.obstacle.empty())
      aside.obstacle = variable + " has an option that may write files";
  }

  Words words = first_words(command, stand_ins);
  if (compiles_fortran(command)) {
    words.push_back("-I" + scratch);
    if (!contains(aside.words, scratch) && !contains(aside.words, in_folder(scratch, "absent")))
      append(words, Words{std::string(compiler_of(command).module_option), scratch});
  }
  append(words, std::exchange(aside.words, {}));
  // Response files are spelt out, so the driver would not see what it may refuse.
  if (kind.refuses_response_files && !command.response_files.empty()) words.emplace_back("@/dev/null");
  append(words, Words{"-o", output});
  aside.words = std::move(words);
  return aside;
}

Words with_stand_ins(const Command& command, const StandIns& stand_ins) {
  Words words = first_words(command, stand_ins);
  append(words,
         Redirector(command.driver.kind->syntax, "", stand_ins).redirect(argument_words(command)).words);
  return words;
}

void require_sane_output(const Command& command) {
  const std::string output = command.output();
  if (is_folder(output)) throw InputError(output, "the command's output is a directory");
  if (is_source_name(output)) throw InputError(output, "the command's output has the name of a source file");
  for (const Argument& argument : is_file(output) ? command.arguments : Arguments{}) {
    if ((argument.role == Role::input || argument.role == Role::source) &&
        llvm::sys::fs::equivalent(located(argument.values.front()), located(output)))
      throw InputError(output, "is both an input and the output of the command");
  }
}

Words within_system_limit(const Words& words, const std::string& file) {
  const std::vector<llvm::StringRef> all(words.begin(), words.end());
  if (llvm::sys::commandLineFitsWithinSystemLimits(words.front(), all)) return words;
  std::error_code error;
  llvm::raw_fd_ostream stream(file, error);
  if (error) throw InputError(file, error.message());
  for (const llvm::StringRef word : llvm::drop_begin(all)) {
    llvm::sys::printArg(stream, word, /*Quote=*/true);
    stream << '\n';
  }
  Words shorter{words.front()};
  append(shorter, spell_response_file(identify_driver(words.front()).value_or(Driver{}).kind->syntax, file));
  return shorter;
}

std::string writing_variables() {
  return "DEPENDENCIES_OUTPUT SUNPRO_DEPENDENCIES *_COMPARE_DEBUG CC_PRINT_* CC_LOG_* CCC_OVERRIDE_OPTIONS "
         "LLD_REPRODUCE MOLD_REPRO LD_DEBUG_OUTPUT LD_PROFILE*" +
         argument_variables();
}

}  // namespace accdoctor
