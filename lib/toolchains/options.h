#pragma once

#include "support/text.h"

namespace accdoctor {

// What each tool's options take, read and write. Every parser of commands asks here.

enum class Tool : uint8_t {
  compiler,  // the drivers of GCC, Clang, Flang and NVHPC
  nvcc,
  nvlink,
  linker,
  assembler,
  preprocessor,
  backend,  // whatever else a driver passes options to: ptxas, cc1, an LTO plugin
};

enum class Arity : uint8_t {
  flag,      // NAME, or NAME=VALUE in one word
  optional,  // NAME, or NAME KEYWORD
  value,     // NAME=VALUE or NAME VALUE
  attached,  // NAMEVALUE or NAME VALUE
  separate,  // NAME VALUE, where the name may have a = in it
};

enum class Effect : uint8_t {
  none,
  unknown,         // of a family whose arity alone is known
  reads,           // its value is a path that is read, or only recorded
  holds_options,   // its value is a file of further options
  chooses_tool,    // which compiler or linker runs
  uncontained,     // it loads or starts further code, or writes where no option says
  writes,          // its value is a file or folder that is written
  leaves_files,    // under names of its own; the output does not need them
  leaves_parts,    // the same, but the output names them
  writes_modules,  // its value is the folder of Fortran modules
  sets_output,
  runs_output,
  passes_on,  // its value holds options for another tool
};

enum class Role : uint8_t {
  input,
  source,
  library,
  library_folder,
  linker,        // -Wl, -Xlinker and the options that a driver hands straight to the linker
  host_options,  // nvcc's -Xcompiler
  output,
  option,
};

struct OptionRow {
  /// Names or shell patterns, with spaces between. A|B are two spellings of A. A pattern with a = in it is
  /// for the whole word, and comes first. A linker's names have no dashes, since it takes one or two.
  std::string_view names;
  Arity arity = Arity::flag;
  Effect effect = Effect::none;
  Role role = Role::option;
  Tool receiver = Tool::backend;  // of passes_on
};

/// One word, as a tool reads it.
struct OptionWord {
  const OptionRow* row = nullptr;  // null if the table lacks it
  /// The word without its value, and the first spelling of that if the row has several.
  std::string name;
  std::string usual_name;
  /// The value, if it is in the same word.
  std::optional<std::string> value;

  [[nodiscard]] bool takes_next_word() const {
    return row != nullptr && row->arity != Arity::flag && row->arity != Arity::optional && !value;
  }
  [[nodiscard]] Effect effect() const { return row == nullptr ? Effect::unknown : row->effect; }
};

/// `word` starts with a dash.
OptionWord read_option(Tool tool, const std::string& word);

/// The words that the value of a passes_on option stands for.
Words passed_words(Tool tool, const OptionWord& option, const std::string& value);

std::span<const OptionRow> options_of(Tool tool);

/// Whether the values of its options are lists, which it hands to a shell.
inline bool has_list_values(Tool tool) { return tool == Tool::nvcc || tool == Tool::nvlink; }
/// The tool that gets the options which this one does not know.
inline Tool receiver_of_unknown(Tool tool) { return tool == Tool::nvcc ? Tool::compiler : tool; }

/// The two syntaxes that are not GCC's or a linker's, from cuda/options.cpp.
std::span<const OptionRow> nvcc_options();
std::span<const OptionRow> nvlink_options();

/// GCC's usual spelling of an option that has several, such as -shared for --shared; else the word itself.
std::string usual_spelling(const std::string& word);

}  // namespace accdoctor
