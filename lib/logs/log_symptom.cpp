#include "logs/log_symptom.h"

#include <llvm/ADT/StringExtras.h>

#include "logs/log_text.h"
#include "support/scan.h"
#include "support/system.h"
#include "toolchains/arguments.h"
#include "toolchains/driver.h"

namespace accdoctor {
namespace {

using enum Complaint;

using Pieces = llvm::SmallVector<llvm::StringRef, 32>;

Pieces words_of(std::string_view text) {
  Pieces words;
  while (!text.empty()) {
    const size_t end = find_any(text, ' ', ':', ';', ',', '\'', '"', '[', ']', '>');
    if (end != 0) words.emplace_back(text.substr(0, end));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return words;
}

std::string first_word(llvm::StringRef text) {
  const Pieces words = words_of(text.ltrim(" :-"));
  return words.empty() || words.front().starts_with('(') ? "" : words.front().rtrim(".)").str();
}

/// "- bar(int, float) (a.cpp: 3)" names bar(int, float).
std::string routine_name(llvm::StringRef text) {
  const llvm::StringRef name = text.ltrim(" :-").split(" (").first;
  return name.contains('(') && !name.starts_with("(") ? name.take_front(name.rfind(')') + 1).str()
                                                      : first_word(text);
}

/// nvlink writes libx.a:y.o.
std::string as_member(const std::string& file) {
  return matches("*.a:*", file) ? replaced(file, ".a:", ".a(") + ")" : file;
}

/// Any program may say that it does not know an option.
std::string refusing_tool(llvm::StringRef before) {
  for (const llvm::StringRef word : words_of(before)) {
    if (identify_driver(word.str()) || matches("cc1 cc1plus f951 ptxas *-ld.*", file_name(word)))
      return file_name(word);
  }
  return "";
}

/// The name of a section may end as that of a file does.
Words users_in(llvm::StringRef before) { return binaries_in(before.split(":(").first); }

void read_user(const Message& message, Symptom& symptom) {
  const llvm::StringRef before = message.before;
  symptom.files = users_in(before);
  if (symptom.files.size() > 1) symptom.files.erase(symptom.files.begin(), symptom.files.end() - 1);
  symptom.function = before.split(":function ").second.split(": error").first;
  symptom.name = llvm::StringRef(message.name).split('@').first;
}

}  // namespace

Words binaries_in(std::string_view text) {
  Words files;
  const Pieces words = words_of(text);
  for (size_t i = 0; i < words.size(); ++i) {
    llvm::StringRef word = words[i];
    if (word.starts_with("(")) word = word.trim("()");
    if (!word.contains('.') || !matches("?*.o ?*.obj ?*.a ?*.a(*) ?*.so ?*.so.[0-9]*", word)) continue;
    if (i >= 2 && words[i - 2] == "in" && words[i - 1] == "archive" && !files.empty()) {
      files.back() = word.str() + "(" + files.back() + ")";
    } else {
      files.push_back(word.str());
    }
  }
  return files;
}

void read_source_place(std::string_view text, Symptom& symptom) {
  symptom.is_from_nvcc |= matches("*.cudafe1.* *.cu.o*", text);
  const Pieces words = words_of(text);
  for (size_t i = 0; i < words.size(); ++i) {
    if (!words[i].contains('.')) continue;
    const auto [source, line] = words[i].trim("()").split('(');
    // nvcc's own files are gone after the compilation.
    if (!is_source_name(source) || source.contains("tmpxft_")) continue;
    const int64_t number = leading_number(line.empty() && i + 1 < words.size() ? words[i + 1] : line);
    // lld gives the whole path after the name.
    if (!symptom.source.empty() && (symptom.source_line != 0 || number == 0) &&
        !source.ends_with("/" + symptom.source))
      continue;
    symptom.source = source;
    symptom.source_line = number;
  }
}

bool leaves_user_unnamed(const Message& message) {
  const llvm::StringRef before = message.before;
  // lld and mold name the file in the lines that follow.
  return (message.kind == undefined || (message.kind == duplicate && message.file.empty())) &&
         !before.contains("lld") && !before.contains("mold:") && users_in(before).empty();
}

std::optional<Symptom> symptom_of(const Message& message) {
  Symptom symptom{.kind = message.kind, .name = message.name, .other = message.other};
  if (!message.file.empty()) symptom.files = {as_member(message.file)};
  read_source_place(message.before + " " + message.after, symptom);
  switch (message.kind) {
    case undefined:
      if (message.before.ends_with("warning: ")) return std::nullopt;
      read_user(message, symptom);
      break;
    case duplicate:
      if (!message.other.empty()) symptom.files.push_back(message.other);
      if (message.file.empty()) read_user(message, symptom);
      append(symptom.files, binaries_in(message.after));
      break;
    case undefined_at_load:
      // ldd -r puts the file last, in brackets. A version before that may be named like a library.
      if (symptom.files.empty())
        symptom.files =
            binaries_in(message.before + " " +
                        message.name.substr(std::min(message.name.find('('), message.name.size())));
      if (symptom.files.size() > 1) symptom.files.erase(symptom.files.begin(), symptom.files.end() - 1);
      symptom.name = first_word(message.name);
      break;
    case no_routine:
    case module_variable:
      read_source_place(message.name, symptom);
      symptom.name = message.kind == no_routine ? routine_name(message.name) : first_word(message.after);
      break;
    case gcc_device_undefined:
      if (message.name != first_word(message.name)) return std::nullopt;
      break;
    case no_library:
    case not_exported:
    case library_skipped:
      symptom.name = first_word(message.name);
      break;
    case unsupported_arch:
      symptom.name = first_word(message.name);
      symptom.other = message.before;
      break;
    case refused_word:
      symptom.other = refusing_tool(message.before);
      // configure tries these on purpose.
      if (symptom.other.empty() || matches("-V -qversion -version", message.name)) return std::nullopt;
      break;
    case compiler_crash:
      read_source_place(message.other, symptom);
      break;
    case device_duplicate:
    case device_mismatch:
    case thread_local_mismatch:
      if (!message.other.empty())
        add_unique(symptom.files, as_member(message.other.substr(0, message.other.find(" section "))));
      break;
    case library_not_named:
      symptom.name = llvm::StringRef(message.name).split('@').first;
      [[fallthrough]];
    case not_pic:
    case text_relocation:
    case lto_mismatch:
      if (const Words files = binaries_in(message.before); symptom.files.empty() && !files.empty())
        symptom.files = {files.front()};

      break;
    default:
      break;
  }
  return symptom;
}

std::optional<Symptom> symptom_in(std::string_view line) {
  const std::optional<Message> message = read_message(message_form(plain_line(line)));
  return message ? symptom_of(*message) : std::nullopt;
}

}  // namespace accdoctor
