#include "toolchains/arguments.h"

#include "support/error.h"
#include "support/response_files.h"
#include "support/system.h"

namespace accdoctor {
namespace {

constexpr std::string_view kBinaries = "*.o *.obj *.a *.so *.so.* *.cubin *.fatbin *.ptx";

class Parser {
 public:
  Parser(Tool syntax, const Words& words) : tool_(syntax), words_(expand_response_files(words)) {}

  Arguments parse() && {
    while (next_ < words_.size()) {
      const size_t start = next_;
      const std::string word = words_[next_++];
      const bool may_be_value = std::exchange(follows_unknown_option_, false);
      Argument argument = !word.starts_with('-') || word == "-" ? file(word) : option(tool_, word);
      argument.words.assign(words_.begin() + static_cast<ptrdiff_t>(start),
                            words_.begin() + static_cast<ptrdiff_t>(next_));
      // The value of an option that is not in the tables must not be mistaken for a missing file.
      if (may_be_value && argument.role == Role::input && !matches(kBinaries, word) && !is_file(word)) {
        arguments_.back().words.push_back(word);
      } else {
        add(std::move(argument));
      }
    }
    return std::move(arguments_);
  }

 private:
  void add(Argument argument) {
    if (argument.name == "-x" && !argument.values.empty())
      language_forced_ = argument.values.front() != "none";
    if (argument.name == "-optf") {
      splice_options_files(argument.values);
    } else {
      arguments_.push_back(std::move(argument));
    }
  }

  void splice_options_files(const Words& paths) {
    constexpr int kMostOptionsFiles = 100;
    for (const std::string& path : std::views::reverse(paths)) {
      if (++options_files_ > kMostOptionsFiles)
        throw InputError(path, "more than 100 options files; does it name itself?");
      const Words more = expand_response_files({"@" + path});
      words_.insert(words_.begin() + static_cast<ptrdiff_t>(next_), more.begin(), more.end());
    }
  }

  std::string take_value(const std::string& option) {
    if (next_ == words_.size())
      throw InputError("", "the link command ends at " + option + ", which needs a value");
    return words_[next_++];
  }

  /// $^ puts headers on many a line, and they add nothing to the link.
  [[nodiscard]] Argument file(const std::string& path) const {
    if (is_header_name(path) && !language_forced_) return {.name = path};
    return {.role = language_forced_ || is_source_name(path) ? Role::source : Role::input, .values = {path}};
  }

  Argument option(Tool tool, const std::string& typed) {
    const std::string word = tool == Tool::compiler ? usual_spelling(typed) : typed;
    const OptionWord read = read_option(tool, word);
    // -forward-unknown-to-host-compiler hands the rest to GCC.
    if (tool == Tool::nvcc && word.starts_with("-Wl,")) return option(Tool::compiler, word);
    follows_unknown_option_ = (read.row == nullptr || read.row->arity == Arity::optional) && !read.value;
    const Role role = read.row == nullptr ? Role::option : read.row->role;
    const std::optional<std::string> value = read.takes_next_word() ? take_value(word) : read.value;
    const Words next_word = read.takes_next_word() ? Words{value.value_or("")} : Words{};
    if (!read.usual_name.empty()) return nvidia_option(read, value);
    if (role == Role::output) return {role, "-o", {value.value_or("")}};
    if (role == Role::library || role == Role::library_folder ||
        (tool == Tool::compiler && read.name == "-x"))
      return {role, read.name, {value.value_or("")}};
    if (role == Role::linker && read.effect() == Effect::passes_on)
      return {role, read.name == "-Wl," ? "-Wl" : read.name, passed_words(tool, read, value.value_or(""))};
    if (role != Role::linker && tool != Tool::linker) return {role, word, next_word};
    Argument argument{Role::linker, word, {word}};
    append(argument.values, next_word);
    return argument;
  }

  /// Its value is a list.
  [[nodiscard]] Argument nvidia_option(const OptionWord& read,
                                       const std::optional<std::string>& value) const {
    Argument argument{.role = read.row->role, .name = read.usual_name};
    if (!value || read.row->arity == Arity::flag) return argument;
    argument.values =
        read.effect() == Effect::passes_on ? passed_words(tool_, read, *value) : split(*value, ',');
    if (argument.role == Role::output || argument.values.empty()) argument.values = {*value};
    return argument;
  }

  Tool tool_;
  Words words_;
  size_t next_ = 0;
  Arguments arguments_;
  bool language_forced_ = false;
  bool follows_unknown_option_ = false;
  int options_files_ = 0;
};

}  // namespace

Arguments parse_arguments(Tool syntax, const Words& words) { return Parser(syntax, words).parse(); }

const Argument* find_option(const Arguments& arguments, std::string_view patterns) {
  for (const Argument& argument : std::views::reverse(arguments)) {
    if (matches(patterns, argument.name)) return &argument;
  }
  return nullptr;
}

Words spell_for_linker(Tool syntax, const Words& options) {
  if (syntax == Tool::linker) return options;
  if (syntax == Tool::nvcc) {
    // nvcc builds a shell command from these, so what a shell would act on is escaped.
    Words escaped;
    for (const std::string& option : options) {
      const std::string quoted = shell_join({option});
      escaped.push_back(quoted == option ? option : "\"" + option + "\"");
    }
    return {"-Xlinker", join(escaped, ",")};
  }
  if (!matches("*,*", join(options, ""))) return {"-Wl," + join(options, ",")};
  Words words;
  for (const std::string& option : options) append(words, Words{"-Xlinker", option});
  return words;
}

Words spell_file(Tool syntax, const std::string& path) {
  const std::string word = matches("[-@]*", path) ? "./" + path : path;
  const bool refused = syntax == Tool::nvcc && !matches("*.o *.a *.so *.cubin *.fatbin *.ptx", path);
  return refused ? spell_for_linker(syntax, {word}) : Words{word};
}

Words spell_for_host_compiler(Tool syntax, const std::string& option) {
  return syntax == Tool::nvcc ? Words{"-Xcompiler", option} : Words{option};
}

Words spell_response_file(Tool syntax, const std::string& path) {
  return has_list_values(syntax) ? Words{"--options-file", path} : Words{"@" + path};
}

Words values_of_options(const Words& words, std::string_view options) {
  const Words names = split(options, ' ');
  Words values;
  for (size_t i = 0; i < words.size(); ++i) {
    const auto name = find_if(names, [&](const std::string& one) { return words[i].starts_with(one); });
    if (name == names.end()) continue;
    if (words[i] != *name) values.push_back(words[i].substr(name->size()));
    if (words[i] == *name && i + 1 < words.size()) values.push_back(words[++i]);
  }
  return values;
}

}  // namespace accdoctor
