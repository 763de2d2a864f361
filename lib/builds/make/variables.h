#pragma once

#include "builds/make/syntax.h"

namespace accdoctor::make {

/// What went into an expanded text: statements of the makefile, by number, and variables.
struct Uses {
  std::set<size_t> statements;
  std::set<std::string> names;

  void add(const Uses& more) {
    statements.insert(more.statements.begin(), more.statements.end());
    names.insert(more.names.begin(), more.names.end());
  }
};

struct Variable {
  /// An assignment never replaces one of a later origin.
  enum class Origin : uint8_t { built_in, file, command_line, forced };

  std::string value;
  bool is_simple = true;
  Origin origin = Origin::file;
  Uses uses;
};

using Scope = std::map<std::string, Variable>;

/// Make's variables and functions. Nothing is run: $(shell) gives kUnknown. Throws InputError for references
/// more than 100 deep, and after 256 MiB of text.
class Variables {
 public:
  /// `reversed` names the guesses that are to go the other way.
  Variables(std::string folder, std::set<std::string> reversed)
      : folder_(std::move(folder)), reversed_(std::move(reversed)) {}

  std::string expand(std::string_view text, Uses& uses);
  /// The words of a variable, as far as they are set.
  Words words_of(const std::string& name);
  [[nodiscard]] const Variable* find(const std::string& name) const;
  void assign(Scope& scope, const std::string& name, const std::string& sign, Variable variable);
  /// Answers what the makefiles leave to the environment or to a program.
  bool guess(const std::string& question, bool likely);

  Scope globals;
  /// Those of the present target, $(call) or $(foreach).
  Scope locals;
  Words guesses;
  /// An $(error) was reached, so a guess is wrong.
  bool has_stopped = false;
  /// The texts of $(eval) that are still to be read.
  std::vector<Variable> evaluated;

 private:
  std::string reference(std::string_view inside, Uses& uses);
  std::string value_of(const std::string& name, Uses& uses);
  std::string control(const std::string& function, const Words& arguments, Uses& uses);
  std::string with_locals(const Scope& more, std::string_view text, Uses& uses);
  bool holds(const std::string& condition, const std::string& value);

  std::string folder_;
  std::set<std::string> reversed_;
  size_t depth_ = 0;
  size_t work_ = 0;
};

/// What the % of a pattern stands for in a word; empty for a pattern without one that is the word.
std::optional<std::string> stem_of(std::string_view pattern, std::string_view word);
std::string with_stem(std::string pattern, std::string_view stem);
/// The files that a shell pattern names from that folder.
Words files_matching(const std::string& pattern, const std::string& folder);

/// One of make's functions of text and file names, on expanded arguments. kUnknown for any other.
std::string text_function(const std::string& name, Words arguments, const std::string& folder);

/// Throws InputError past the limit on the text that a makefile may expand to.
void require_expandable(size_t bytes);

}  // namespace accdoctor::make
