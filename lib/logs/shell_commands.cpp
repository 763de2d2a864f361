#include "logs/shell_commands.h"

#include <climits>

#include <fnmatch.h>
#include <llvm/ADT/StringExtras.h>

#include "abi/identifiers.h"
#include "logs/shell_tokens.h"
#include "support/system.h"

namespace accdoctor {
namespace {

using Tokens = std::span<const ShellToken>;

/// Joins the parts of one token into the words that it stands for.
class WordBuilder {
 public:
  void add(std::string_view text, bool is_quoted, bool is_known = true) {
    if (!std::exchange(is_open_, true)) words_.emplace_back();
    ShellWord& word = words_.back();
    word.text += text;
    word.is_known &= is_known;
    for (const char c : text) {
      const bool is_wild = c == '*' || c == '?' || c == '[';
      if (c == '\\' || (is_quoted && (is_wild || c == ']'))) word.pattern += '\\';
      word.pattern += c;
      has_wildcard_ |= is_wild && !is_quoted;
    }
  }

  void add_split(std::string_view value) {
    for (const char& c : value) {
      if (llvm::isSpace(c)) {
        end_word();
      } else {
        add({&c, 1}, false);
      }
    }
  }

  std::vector<ShellWord> finish() && {
    end_word();
    return std::move(words_);
  }

 private:
  void end_word() {
    if (is_open_ && !has_wildcard_) std::string().swap(words_.back().pattern);
    is_open_ = has_wildcard_ = false;
  }

  std::vector<ShellWord> words_;
  bool is_open_ = false;
  bool has_wildcard_ = false;
};

bool is_assignment(const ShellToken& token) {
  const WordPart& first = token.parts.front();
  const size_t equals = first.text.find('=');
  return !first.is_quoted && equals != std::string::npos && is_identifier(first.text.substr(0, equals));
}

class ShellWalk {
 public:
  std::vector<ShellCommand> run(Tokens tokens) && {
    walk(tokens, 0);
    return std::move(commands_);
  }

 private:
  static constexpr size_t kDeepest = 16;
  using Variables = std::map<std::string, ShellWord, std::less<>>;

  struct Shell {
    ShellWord folder;
    std::vector<ShellWord> earlier_folders;
    Variables variables;
    /// The folder at each open `then`.
    std::vector<ShellWord> branches;
    size_t cases = 0;
  };

  void walk(Tokens tokens, size_t depth) {
    using enum ShellToken::Kind;
    std::vector<const ShellToken*> words;
    while (!tokens.empty()) {
      const ShellToken& token = tokens.front();
      tokens = tokens.subspan(1);
      if (token.kind == redirection) {
        if (!tokens.empty() && tokens.front().kind == word) tokens = tokens.subspan(1);
      } else if (token.kind != word) {
        take_command(std::exchange(words, {}));
        if (token.kind == open) open_subshell();
        if (token.kind == close && shell_.cases == 0) close_subshell();
      } else if (words.empty() && token.bare() == "for" && depth < kDeepest) {
        tokens = walk_loop(tokens, depth + 1);
      } else if (!words.empty() || !take_keyword(token.bare())) {
        words.push_back(&token);
      }
    }
    take_command(words);
  }

  void open_subshell() {
    // Each keeps a copy of the shell.
    if (unkept_ != 0 || outer_.size() == kDeepest || !spend(shell_.variables.size(), variable_bytes_)) {
      ++unkept_;
      return;
    }
    outer_.push_back(shell_);
    shell_.cases = 0;
  }

  void close_subshell() {
    if (unkept_ != 0) {
      --unkept_;
      shell_.folder.is_known = false;
    } else if (!outer_.empty()) {
      shell_ = std::move(outer_.back());
      outer_.pop_back();
    }
  }

  bool take_keyword(std::string_view word) {
    if (word == "case") ++shell_.cases;
    if (word == "esac" && shell_.cases != 0) --shell_.cases;
    if (word == "then" && shell_.branches.size() < kDeepest) shell_.branches.push_back(shell_.folder);
    if (matches("else elif fi", word) && !shell_.branches.empty()) {
      if (word != "fi") shell_.folder = shell_.branches.back();
      if (word != "else") shell_.branches.pop_back();
    }
    return matches("if then elif else fi while until do done esac { } ! time exec command", word);
  }

  /// Takes what follows `for`, and returns what follows `done`.
  Tokens walk_loop(Tokens tokens, size_t depth) {
    const auto is_word = [](const ShellToken& token) { return token.kind == ShellToken::Kind::word; };
    const size_t start = std::ranges::find_if_not(tokens, is_word) - tokens.begin();
    if (start < 2 || tokens[1].bare() != "in") return tokens.subspan(start);
    size_t end = start + 1;
    for (size_t open = 0; end < tokens.size(); ++end) {
      if (is_word(tokens[end - 1])) continue;
      if (tokens[end].bare() == "do") ++open;
      if (tokens[end].bare() == "done" && open-- <= 1) break;
    }
    const Tokens body = tokens.first(std::min(end, tokens.size())).subspan(start);
    size_t bytes = 0;
    for (const ShellToken& token : body) {
      for (const WordPart& part : token.parts) bytes += part.text.size();
    }
    std::vector<ShellWord> values;
    for (const ShellToken& token : tokens.first(start).subspan(2)) append(values, expand(token, true));
    for (ShellWord& value : values) {
      if (!spend(body.size(), bytes)) break;
      value.is_known &= value.pattern.empty();
      shell_.variables[std::string(tokens.front().bare())] = value;
      walk(body, depth);
    }
    return tokens.subspan(start + body.size());
  }

  bool spend(size_t words, size_t bytes) {
    if (words > words_left_ || bytes > bytes_left_) return false;
    words_left_ -= words;
    bytes_left_ -= bytes;
    return true;
  }

  std::vector<ShellWord> expand(const ShellToken& token, bool splits) {
    WordBuilder words;
    for (const WordPart& part : token.parts) {
      const std::string_view name = llvm::StringRef(part.text).trim("${}");
      const bool is_variable = part.kind == WordPart::Kind::variable;
      const auto set = is_variable ? shell_.variables.find(name) : shell_.variables.end();
      if (set == shell_.variables.end() || !set->second.is_known ||
          !spend(std::ranges::count(set->second.text, ' '), set->second.text.size())) {
        // A run path is the only use of $ORIGIN, however it is quoted.
        words.add(part.text, part.is_quoted || part.kind != WordPart::Kind::text,
                  part.kind == WordPart::Kind::text || (is_variable && name == "ORIGIN"));
      } else if (splits && !part.is_quoted) {
        words.add_split(set->second.text);
      } else {
        words.add(set->second.text, true);
      }
    }
    return std::move(words).finish();
  }

  void take_command(const std::vector<const ShellToken*>& tokens) {
    if (tokens.empty()) return;
    auto token = tokens.begin() + (matches("export env", tokens.front()->bare()) ? 1 : 0);
    Variables assigned;
    for (; token != tokens.end() && is_assignment(**token); ++token) {
      const ShellWord whole = expand(**token, false).front();
      const auto [name, value] = llvm::StringRef(whole.text).split('=');
      assigned[name.str()] = {.text = value.str(), .is_known = whole.is_known};
      variable_bytes_ += whole.text.size();
    }
    ShellCommand command{.folder = shell_.folder};
    for (; token != tokens.end(); ++token) append(command.words, expand(**token, true));
    if (command.words.empty()) {
      for (auto& [name, value] : assigned) shell_.variables[name] = std::move(value);
    } else if (!change_folder(command.words)) {
      for (const Variables* variables : {&shell_.variables, &assigned}) {
        if (const auto path = variables->find("LIBRARY_PATH"); path != variables->end())
          command.library_path = path->second.text;
      }
      if (spend(0, command.folder.text.size() + command.library_path.size()))
        commands_.push_back(std::move(command));
    }
  }

  /// A prompt or a label may stand before the `cd`.
  bool change_folder(const std::vector<ShellWord>& words) {
    const ShellWord& last = words.back();
    const bool names_one = words.size() >= 2 && words.front().text != "echo" &&
                           (matches("cd pushd", words[words.size() - 2].text) || words.front().text == "cd");
    if (!names_one && last.text != "popd") return false;
    std::vector<ShellWord>& earlier = shell_.earlier_folders;
    const ShellWord from = shell_.folder;
    if (!names_one || last.text == "-") {
      shell_.folder = earlier.empty() ? ShellWord{.is_known = false} : earlier.back();
      if (!earlier.empty()) earlier.pop_back();
      return true;
    }
    if (earlier.size() == kDeepest) earlier.erase(earlier.begin());
    earlier.push_back(from);
    shell_.folder = {.text = in_folder(from.text, last.text),
                     .is_known = last.is_known && last.pattern.empty() && !last.text.starts_with('~') &&
                                 (from.is_known || last.text.starts_with('/'))};
    if (shell_.folder.text.size() > PATH_MAX) shell_.folder = {.is_known = false};
    return true;
  }

  Shell shell_;
  std::vector<Shell> outer_;
  size_t unkept_ = 0;
  size_t variable_bytes_ = 0;
  size_t words_left_ = 100'000;
  size_t bytes_left_ = size_t{8} << 20;
  std::vector<ShellCommand> commands_;
};

Words matching_files(const std::string& pattern, const std::string& folder) {
  size_t folders_left = 256;
  Words paths{pattern.starts_with('/') ? "/" : ""};
  for (const std::string& part : split(pattern, '/')) {
    Words longer;
    for (const std::string& path : paths) {
      if (part.find_first_of("*?[\\") == std::string::npos) {
        if (exists(in_folder(in_folder(folder, path), part))) longer.push_back(in_folder(path, part));
      } else if (is_folder(in_folder(folder, path))) {
        if (folders_left-- == 0) return {};
        for (const std::string& entry : list_folder(in_folder(folder, path), "*")) {
          const std::string name = file_name(entry);
          if (fnmatch(part.c_str(), name.c_str(), FNM_PERIOD) == 0) longer.push_back(in_folder(path, name));
        }
      }
    }
    paths = std::move(longer);
  }
  return paths;
}

}  // namespace

Words ShellCommand::texts() const {
  Words all;
  for (const ShellWord& word : words) all.push_back(word.text);
  return all;
}

bool ShellCommand::is_known() const { return folder.is_known && all_of(words, &ShellWord::is_known); }

std::vector<ShellCommand> shell_commands(std::string_view line) {
  return ShellWalk().run(shell_tokens(line));
}

Words expand_patterns(const std::vector<ShellWord>& words, const std::string& folder) {
  Words expanded;
  for (const ShellWord& word : words) {
    const Words files = word.pattern.empty() ? Words{} : matching_files(word.pattern, folder);
    append(expanded, files.empty() ? Words{word.text} : files);
  }
  return expanded;
}

}  // namespace accdoctor
