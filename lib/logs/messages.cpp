#include "logs/messages.h"

#include <algorithm>
#include <array>

#include <llvm/ADT/StringRef.h>

#include "support/scan.h"

namespace accdoctor {
namespace {

using enum Complaint;

/// {name}, {file} and {other} take the text up to the words that follow, or else the rest of the line; {}
/// drops it. At the start they take one word.
struct Form {
  Complaint kind;
  std::string_view text;
};

// The first row that matches wins. A row's first words have at least 7 characters.
constexpr std::array kForms{
    // The loader, Python and ldd -r
    Form{undefined_at_load, "{other}: symbol lookup error: {file}: undefined symbol: {name}"},
    Form{no_library_at_load,
         "{file}: error while loading shared libraries: {name}: cannot open shared object file"},
    Form{other_processor, "{name}: wrong ELF class"},
    Form{no_library_at_load, "{name}: cannot open shared object file"},
    Form{not_found_by_ldd, "{name} => not found"},
    Form{no_version, "{other}: version '{name}' not found (required by {file})"},
    Form{no_version, "relocation error: {file}: symbol {} version {name} not defined in file {other} "},
    Form{not_exported, "AttributeError: {file}: undefined symbol: {name}"},
    Form{no_module_entry, "does not define module export function ({name})"},
    // nvlink, ptxas and nvcc
    Form{device_undefined, "Undefined reference to '{name}' in '{file}'"},
    Form{device_duplicate, "Multiple definition of '{name}' in '{file}', first defined in '{other}'"},
    Form{device_mismatch, "Size doesn't match for '{name}' in '{file}', first specified in '{other}'"},
    Form{device_mismatch, "Prototype doesn't match for '{name}' in '{file}', first defined in '{other}'"},
    Form{newer_than_toolkit, "Input file '{file}' newer than toolkit ({name} vs {other})"},
    Form{newer_than_toolkit, "Input file '{file}' newer than toolkit"},
    Form{arch_skipped, "SM Arch ('{name}') not found in '{file}'"},
    Form{library_skipped, "Skipping incompatible '{file}' when searching for {name}"},
    Form{extern_without_rdc, "Unresolved extern function '{name}'"},
    Form{unsupported_arch, "Unsupported gpu architecture '{name}'"},
    Form{unsupported_arch, "{name} is not defined for option 'gpu-name'"},
    Form{ptx_newer_than_ptxas, "Unsupported .version {name}; current version is '{other}'"},
    Form{template_stub, "instantiation or specialization (\"{name}\") must have a definition in the current"},
    // NVHPC and PGI
    Form{no_routine, "Call in OpenACC region to procedure '{name}' which has no acc routine information"},
    Form{no_routine, "must have acc routine information{name}"},
    Form{no_routine, "Accelerator restriction: call to '{name}' with no acc routine information"},
    Form{module_variable, "Module variables used in acc routine need to be in{})"},
    Form{region_ignored, "Accelerator region ignored"},
    Form{compiler_crash, "Compiler failed to translate accelerator region (see -Minfo messages): {other}"},
    Form{compiler_crash, "{other} TERMINATED by signal"},
    Form{unsupported_arch, "with unknown keyword cc{name}"},
    Form{compiled_for, "This file was compiled: {name}"},
    // GCC's offload compiler
    Form{gcc_device_undefined, "unresolved symbol {name}"},
    // GNU ld, gold, lld and mold
    Form{library_not_named, "undefined reference to symbol '{name}'"},
    Form{undefined, "undefined reference to '{name}'"},
    Form{undefined, "undefined reference to {name} [--"},
    // A forum takes the text between two backquotes for code, and drops them.
    Form{undefined, "undefined reference to {name}'"},
    Form{undefined, "undefined reference: {name}"},
    Form{undefined, "undefined reference due to --no-allow-shlib-undefined: {name}"},
    Form{undefined, "--no-allow-shlib-undefined: undefined symbol: {name}"},
    Form{undefined, " error: undefined symbol: {name}"},
    Form{undefined_at_load, "undefined symbol: {name}"},
    Form{hidden, "undefined hidden symbol: {name}"},
    Form{hidden, "hidden symbol '{name}' isn't defined"},
    Form{hidden, "hidden symbol '{name}' is not defined locally"},
    Form{hidden_from_library, "hidden symbol '{name}' in {file} is referenced by DSO"},
    Form{hidden_from_library, "non-exported symbol '{name}' in '{file}' is referenced by DSO"},
    Form{duplicate, "multiple definition of '{name}'"},
    Form{duplicate, "multiple definition of {name}'"},
    Form{duplicate, "duplicate symbol: {file}: {other}: {name}"},
    Form{duplicate, "duplicate symbol: {name}"},
    Form{not_pic, "recompile with -fPI"},
    Form{not_pic, "recompile object files with -fPIC"},
    Form{text_relocation, "relocation against '{name}' in read-only section"},
    Form{thread_local_mismatch, "{name}: TLS definition in {file} {}mismatches non-TLS {} in {other}"},
    Form{thread_local_mismatch, "{name}: TLS reference in {file} {}ismatches non-TLS {} in {other}"},
    Form{thread_local_mismatch, "TLS attribute mismatch: {name}"},
    Form{lto_mismatch, "plugin needed to handle lto object"},
    Form{lto_mismatch, "bytecode stream in file '{file}' generated with LTO version"},
    Form{no_library, "cannot find -l{name}"},
    Form{no_library, "unable to find library -l{name}"},
    Form{no_library, "fatal: library not found: {name}"},
    Form{no_needed_library, "{name}, needed by {file}, not found"},
    Form{in_function, "n function '{name}':"},
    Form{further_file, "previous definition here"},
    Form{further_file, "first defined here"},
    Form{further_file, "DSO missing from command line"},
    // Drivers and build tools
    Form{refused_word, ": Unknown option '{name}'"},
    Form{refused_word, "know what to do with '{name}'"},
    Form{refused_word, "error: unrecognized command-line option '{name}'"},
    Form{refused_word, "error: unrecognized command line option '{name}'"},
    Form{refused_word, "error: unknown argument: '{name}'"},
    Form{refused_word, "error: unknown argument '{name}'"},
    Form{refused_word, "error: unsupported option '{name}'"},
    Form{refused_word, ": unrecognized option '{name}'"},
    Form{refused_word, "{name}: unknown option"},
    Form{refused_word, "fatal: unknown command line option: {name}"},
    Form{refused_word, "-Error-Unknown switch: {name}"},
    Form{step_failed, "ld returned {} exit status"},
    Form{step_failed, "linker command failed"},
    Form{step_failed, "child process exit status"},
    Form{step_failed, "Segmentation fault"},
    Form{step_failed, "(core dumped)"},
    Form{target_failed, ": *** [{other}: {name}] Error"},
    Form{target_failed, ": *** [{name}] Error"},
    Form{edge_failed, "FAILED: {name}"},
    Form{entering, "Entering directory '{name}'"},
    Form{entering, "Build files have been written to: {name}"},
    Form{leaving, "Leaving directory '{name}'"},
};

constexpr std::string_view words_at(std::string_view text) { return text.substr(0, text.find('{')); }

constexpr auto kFirstWords = [] {
  std::array<std::string_view, kForms.size()> words;
  std::ranges::transform(kForms, words.begin(), [](const Form& form) {
    return words_at(form.text.substr(form.text.starts_with('{') ? form.text.find('}') + 1 : 0));
  });
  return words;
}();

void capture(Message& message, llvm::StringRef field, llvm::StringRef text) {
  if (field == "{name") message.name = text;
  if (field == "{file") message.file = text;
  if (field == "{other") message.other = text;
}

/// A rank's label may be glued to it: [1,0]<stderr>:./app
llvm::StringRef last_word(llvm::StringRef text) {
  return text.substr(text.find_last_of(" :]\"(") + 1).trim('\'');
}

/// `start`, the form's first words, stands in the line `at` that place.
std::optional<Message> match(const Form& form, std::string_view start, llvm::StringRef line, size_t at) {
  Message message{.kind = form.kind, .before = line.take_front(at).str()};
  llvm::StringRef pattern = form.text;
  if (pattern.starts_with("{")) {
    capture(message, pattern.split('}').first, last_word(message.before));
    pattern = pattern.split('}').second;
  }
  line = line.substr(at + start.size());
  for (pattern = pattern.substr(start.size()); !pattern.empty();) {
    const auto [field, rest] = pattern.split('}');
    const llvm::StringRef words = words_at(rest);
    const size_t end = words.empty() ? line.size() : line.find(words);
    if (end == llvm::StringRef::npos) return std::nullopt;
    capture(message, field, line.take_front(end).trim());
    line = line.substr(end + words.size());
    pattern = rest.substr(words.size());
  }
  message.after = line;
  return message;
}

}  // namespace

std::optional<Message> read_message(std::string_view line) {
  for (size_t row = 0; row < kForms.size(); ++row) {
    if (!has_part(line, kFirstWords.at(row))) continue;
    const size_t at = line.find(kFirstWords.at(row));
    if (std::optional<Message> message = match(kForms.at(row), kFirstWords.at(row), line, at)) return message;
  }
  return std::nullopt;
}

Words message_cues() { return {kFirstWords.begin(), kFirstWords.end()}; }

}  // namespace accdoctor
