#include "builds/make/edits.h"

#include "support/system.h"
#include "toolchains/driver.h"

namespace accdoctor::make {
namespace {

using Part = Statement::Kind;

/// The first variable of a fitting name whose words pass the test, as a reference; empty if there is none.
std::string reference_to(Variables& variables, std::string_view names,
                         const std::function<bool(const Words&)>& fits) {
  for (const std::string& pattern : split(names, ' ')) {
    for (const auto& [name, variable] : variables.globals) {
      const bool is_fit = variable.origin != Variable::Origin::command_line && matches(pattern, lower(name));
      if (is_fit && fits(variables.words_of(name))) return "$(" + name + ")";
    }
  }
  return "";
}

std::string spelled_word(const std::string& word, Variables& variables, const std::string& folder,
                         const Build& build) {
  if (identify_driver(word)) {
    const std::string name = reference_to(variables, "nvcc cxx fc cc *", [&](const Words& value) {
      return value.size() == 1 && file_name(value[0]) == file_name(word);
    });
    if (!name.empty()) return name;
  }
  const auto [start, path] = split_at_path(word);
  if (!path.starts_with('/')) return recipe_text({word});
  if (const std::string near = project_path(path, folder, build); !near.empty()) {
    if (start.empty() || start == "-L") return recipe_text({start + near});
    const char* here = shell_join({folder}) == folder ? "$(CURDIR)" : "'$(CURDIR)'";
    return start + here + (near == "." ? "" : recipe_text({"/" + near}));
  }
  std::string rest;
  const std::string name =
      reference_to(variables, "*lib* *path* *dir* *home* *root* *cuda*", [&](const Words& value) {
        if (value.size() != 1 || !matches("/*/*", value[0])) return false;
        rest = path_within(path, value[0]);
        return matches(". lib* targets/*", rest);
      });
  return name.empty() ? recipe_text({word}) : start + name + (rest == "." ? "" : recipe_text({"/" + rest}));
}

/// Patterns for the names of the variables that such words belong in, the best first.
std::string_view homes_of(const WordChange& change, const BuildStep& step) {
  if (change.has(Unit::Kind::object)) return "*obj*";
  if (change.has(Unit::Kind::library))
    return "ldlibs libs *libs* *librar* *ldadd* *lib* *ldflags* *lflags* *link*";
  if (step.kind == BuildStep::Kind::compile)
    return "nvccflags cflags cxxflags f*flags *[!p]flags* *opt* *flags*";
  if (!change.has(Unit::Kind::option)) return "ldflags *ldflags* *lflags* *link*flags* *libs*";
  return "ldflags *ldflags* *lflags* *link*flags* nvccflags *flags* *opt*";
}

class Offers {
 public:
  Offers(const Site& site, const Accept& accept, Variables& spellings)
      : site_(site), accept_(accept), spellings_(spellings) {
    for (const size_t index : std::views::reverse(site.recipe.uses.statements)) {
      if (is_editable(site.makefile.statements[index].file))
        statements_.push_back(&site.makefile.statements[index]);
    }
    if (const std::optional<size_t> index = rule().statement;
        index && contains(statements_, &site.makefile.statements[*index]))
      rule_line_ = &site.makefile.statements[*index];
  }

  bool add(const WordChange& change) {
    if (change.is_move && move_in_recipe()) return true;
    const std::string words = spell(change.words());
    const Words names = variables_for(change);
    const bool is_file =
        none_of(change.words(), [](const std::string& word) { return word.starts_with('-'); });
    // A device link's object is a prerequisite already, and must not become one of its own.
    if (!change.words()[0].ends_with(".dlink.o") &&
        any_of(names, [&](const std::string& name) { return add_to_variable(name, words); }))
      return true;
    return (is_file && insert(of_kind(Part::prerequisites), words)) || insert(of_kind(Part::recipe), words) ||
           any_of(names, [&](const std::string& name) {
             return set_for_target(name + " += " + in_assignment(words));
           });
  }

  bool drop(const WordChange& change) {
    const size_t length = change.words().size();
    const auto without = [&](const Statement& statement, const std::string& text,
                             std::span<const Span> words) {
      return words.size() >= length &&
             llvm::StringRef(value_of(text, {words[0].begin, words[length - 1].end}))
                 .ends_with(file_name(change.words().back())) &&
             accept_(statement.file, without_words(text, {words[0].begin, words[length - 1].end}));
    };
    if (at_each_word(statements_, without)) return true;
    if (length != 1 || change.kind == WordChange::Kind::tidy) return false;
    return at_each_word(of_kind(Part::recipe),
                        [&](const Statement& statement, std::string text, std::span<const Span> words) {
                          const std::string old = words[0].in(text);
                          const std::string filtered = fmt::format(
                              "$(filter-out {},{})", replaced(spell(change.words()), ",", "%"), old);
                          return matches("$[({]*", old) &&
                                 accept_(statement.file, text.replace(words[0].begin, old.size(), filtered));
                        });
  }

  bool change_driver(const WordChange& change) {
    const std::string program = spell(change.words());
    const std::string old = units_of(typed_command(site_.step))[0].key;
    const auto replace = [&](const Statement& statement, std::string text, std::span<const Span> words) {
      const size_t begin = text.find_first_not_of("@-+", words[0].begin);
      if (begin >= words[0].end) return false;
      const std::string value = value_of(text, {begin, words[0].end});
      return (file_name(value) == old || value.empty() || is_uncertain(value)) &&
             accept_(statement.file, text.replace(begin, words[0].end - begin, program));
    };
    const auto names_linker = [](const Statement* statement) {
      return matches("ld* *ld *link*", lower(statement->variable));
    };
    return at_each_word(those_of(statements_, names_linker), replace) ||
           at_each_word(of_kind(Part::recipe), replace) ||
           any_of(site_.recipe.uses.names, [&](const std::string& name) {
             return matches("CC CXX FC LD", name) && set_for_target(name + " = " + in_assignment(program));
           });
  }

  bool device_link(const Words& command, const std::string& object) {
    Words inputs;
    Words options;
    for (const Unit& unit : units_of({site_.invocation.folder, command})) {
      if (unit.words[0] == "-o") continue;
      const std::string near = project_path(unit.words[0], site_.invocation.folder, site_.build);
      append(unit.words[0].starts_with('-') || unit.kind == Unit::Kind::driver ? options : inputs,
             near.empty() ? unit.words : Words{near});
    }
    const std::string start = spell(options);
    const std::string list = spell_list(inputs);
    const auto is_made_before = [&](const std::string& input) {
      return contains(site_.recipe.prerequisites, input);
    };
    if (all_of(inputs, is_made_before) && is_plain_path(object)) {
      const std::string lines = fmt::format("{}: {}\n\t{} $^ -o $@", object, list, start);
      if (rule_line_ == nullptr || matches("*%*", rule().targets[0]) || rule().targets.size() != 1)
        return append_lines(fmt::format("\n{}: {}\n{}", site_.recipe.target, object, lines));
      const std::string text = text_of(site_.texts, rule_line_->file);
      if (const std::optional<size_t> end = rule().end;
          end && add_prerequisite(with_lines_at(text, next_line(text, *end), "\n" + lines), object))
        return true;
    }
    // The inputs may come from the recipe's earlier lines, or from a rule of another name.
    const std::set<size_t>& own = rule().recipe[site_.recipe.line].uses.statements;
    const Statement* line = own.size() == 1 ? &site_.makefile.statements[*own.begin()] : nullptr;
    if (!contains(statements_, line) || rule_line_ == nullptr || line->line.begin == rule_line_->line.begin ||
        site_.invocation.folder != site_.step.command.folder)
      return false;
    return accept_(line->file,
                   with_lines_at(text_of(site_.texts, line->file), line->line.begin,
                                 fmt::format("\t{} {} -o {}", start, list, recipe_text({object}))));
  }

  bool prerequisite(const std::string& file) {
    if (!is_plain_path(file)) return false;
    // After a bar it stays out of $^.
    return (rule_line_ != nullptr && rule().targets.size() == 1 &&
            add_prerequisite(text_of(site_.texts, rule_line_->file), file)) ||
           append_lines(fmt::format("{}: | {}", site_.recipe.target, file));
  }

 private:
  using Statements = std::vector<const Statement*>;

  bool is_editable(const std::string& file) {
    if (!editable_.contains(file)) editable_[file] = !is_generated(file);
    return editable_[file];
  }

  [[nodiscard]] const MakeRule& rule() const { return site_.makefile.rules[site_.recipe.rule]; }
  [[nodiscard]] const std::string& top_file() const { return site_.invocation.files.back(); }

  [[nodiscard]] Statements of_kind(Part kind) const {
    return those_of(statements_, [&](const Statement* statement) { return statement->kind == kind; });
  }

  std::string spell(const Words& words) {
    return spelled(words, spellings_, site_.step.command.folder, site_.build);
  }

  std::string spell_list(const Words& files) {
    const std::string name =
        reference_to(site_.makefile.variables, "*obj*", [&](const Words& value) { return value == files; });
    return name.empty() ? recipe_text(files) : name;
  }

  static std::string in_assignment(const std::string& words) { return replaced(words, "#", "\\#"); }

  std::string value_of(const std::string& text, Span words) {
    Uses uses;
    return join(
        shell_split(without_unset(site_.makefile.variables.expand(joined_lines(words.in(text)), uses))), " ");
  }

  [[nodiscard]] Words variables_for(const WordChange& change) const {
    Words names;
    for (const std::string& pattern : split(homes_of(change, site_.step), ' ')) {
      for (const std::string& name : site_.recipe.uses.names) {
        if (matches(pattern, lower(name)) &&
            !matches("*dir* *path* *name* *tool* link.* output_option configured.*", lower(name)))
          add_unique(names, name);
      }
    }
    // SHLIB_EXT has a library's name, but is a part of a word.
    std::erase_if(names, [&](const std::string& name) {
      const Words words = site_.makefile.variables.words_of(name);
      return !words.empty() && !is_uncertain(words[0]) &&
             !matches("-* `* *.o *.obj *.lo *.a *.la *.so *.so.*", words[0]);
    });
    // Those that the makefile sets come before those that it leaves to the user.
    std::ranges::stable_partition(
        names, [&](const std::string& name) { return contains(statements_, name, &Statement::variable); });
    return names;
  }

  /// `edit` gets the words of a statement from each one on.
  template <class Edit>
  bool at_each_word(const Statements& statements, const Edit& edit) {
    return any_of(statements, [&](const Statement* statement) {
      const std::string text = text_of(site_.texts, statement->file);
      const std::vector<Span> words = written_words(text, statement->words);
      return any_of(std::views::iota(size_t{0}, words.size()),
                    [&](size_t i) { return edit(*statement, text, std::span(words).subspan(i)); });
    });
  }

  /// The places between a statement's words, from the end; but a recipe's `-o $@` stays last if it can.
  static std::vector<size_t> gaps_of(const Statement& statement, const std::string& text) {
    constexpr size_t kMostGaps = 60;
    const std::vector<Span> words = written_words(text, statement.words);
    std::vector<size_t> gaps;
    if (words.size() > 2 && words[words.size() - 2].in(text) == "-o")
      gaps.push_back(words[words.size() - 3].end);
    for (const Span word : std::views::reverse(words) | std::views::take(kMostGaps))
      add_unique(gaps, word.end);
    if (statement.kind != Part::recipe) gaps.push_back(statement.words.begin);
    return gaps;
  }

  bool insert(const Statements& statements, const std::string& words) {
    return any_of(statements, [&](const Statement* statement) {
      const std::string text = text_of(site_.texts, statement->file);
      return any_of(gaps_of(*statement, text), [&](size_t gap) {
        return accept_(
            statement->file,
            with_word_at(text, gap, statement->kind == Part::recipe ? words : in_assignment(words)));
      });
    });
  }

  bool move_in_recipe() {
    return at_each_word(of_kind(Part::recipe), [&](const Statement& statement, const std::string& text,
                                                   std::span<const Span> words) {
      return matches("$[({]*", words[0].in(text)) && any_of(gaps_of(statement, text), [&](size_t gap) {
               return gap > words[0].end &&
                      accept_(statement.file,
                              without_words(with_word_at(text, gap, words[0].in(text)), words[0]));
             });
    });
  }

  /// Something that the record does not show may have overridden it.
  [[nodiscard]] bool shows_in_record(const Statement& statement) const {
    const std::string text = text_of(site_.texts, statement.file);
    const std::string original = text_of({}, statement.file);
    const Words recorded = typed_command(site_.step).words;
    return site_.recipe.unexplained == 0 || all_of(written_words(text, statement.words), [&](Span span) {
             const std::string word = span.in(text);
             return matches(R"(*[$"'`\\]*)", word) || contains(recorded, word) ||
                    original.find(word) == std::string::npos;
           });
  }

  bool add_to_variable(const std::string& name, const std::string& words) {
    Statements assignments =
        those_of(statements_, [&](const Statement* statement) { return statement->variable == name; });
    if (!all_of(assignments, [&](const Statement* statement) { return shows_in_record(*statement); }))
      return false;
    // What is added under a condition is there for that condition's sake.
    std::ranges::stable_partition(assignments,
                                  [](const Statement* statement) { return !statement->is_conditional; });
    if (insert(assignments, words)) return true;
    if (site_.makefile.has_gap || top_file().ends_with(".am") || !matches("*LIBS *FLAGS", name)) return false;
    const std::string line = name + " += " + in_assignment(words);
    const auto is_plain = [&](const Statement& statement) {
      return statement.kind == Part::assignment && !statement.is_conditional &&
             statement.file == top_file() &&
             (assignments.empty() ? matches("*FLAGS *LIBS", statement.variable) : statement.variable == name);
    };
    const auto backwards = std::views::reverse(site_.makefile.statements);
    if (const auto last = find_if(backwards, is_plain); last != backwards.end() && is_editable(last->file)) {
      const std::string text = text_of(site_.texts, last->file);
      if (accept_(last->file, with_lines_at(text, next_line(text, last->line.end), line))) return true;
    }
    return append_lines(line);
  }

  /// Without `private` it would hold for the prerequisites too.
  bool set_for_target(const std::string& assignment) {
    return !top_file().ends_with(".am") && is_plain_path(site_.recipe.target) &&
           append_lines(fmt::format("{}: private {}", site_.recipe.target, assignment));
  }

  bool append_lines(const std::string& lines) {
    const std::string text = text_of(site_.texts, top_file());
    return is_editable(top_file()) && accept_(top_file(), with_lines_at(text, text.size(), lines));
  }

  /// `text` may have changed below the rule's first line. In $^, an object must come before the archives.
  bool add_prerequisite(const std::string& text, const std::string& file) {
    std::vector<size_t> gaps;
    for (const Span word : written_words(text, rule_line_->words)) {
      if (file.ends_with(".o") && matches("*.a *.so *.a?* *.so?*", value_of(text, word)))
        gaps.push_back(word.begin);
    }
    gaps.push_back(gaps_of(*rule_line_, text).front());
    return any_of(gaps, [&](size_t gap) { return accept_(rule_line_->file, with_word_at(text, gap, file)); });
  }

  const Site& site_;
  const Accept& accept_;
  Variables& spellings_;
  std::map<std::string, bool> editable_;
  Statements statements_;
  const Statement* rule_line_ = nullptr;
};

/// With the makefile's variables for programs and folders; or without, where the environment may set those.
bool in_either_spelling(const Site& site, const Accept& accept, const std::function<bool(Offers)>& offer) {
  Variables none(site.invocation.folder, {});
  return offer({site, accept, site.makefile.variables}) || offer({site, accept, none});
}

}  // namespace

bool offer_change(const Site& site, const WordChange& change, const Accept& accept) {
  return in_either_spelling(site, accept, [&](Offers offers) {
    if (change.kind == WordChange::Kind::driver) return offers.change_driver(change);
    return change.kind == WordChange::Kind::add ? offers.add(change) : offers.drop(change);
  });
}

bool offer_device_link(const Site& site, const Words& command, const std::string& object,
                       const Accept& accept) {
  return in_either_spelling(site, accept, [&](Offers offers) { return offers.device_link(command, object); });
}

bool offer_prerequisite(const Site& site, const std::string& file, const Accept& accept) {
  return Offers(site, accept, site.makefile.variables).prerequisite(file);
}

std::string spelled(const Words& words, Variables& variables, const std::string& folder, const Build& build) {
  Words parts;
  for (const std::string& word : words) parts.push_back(spelled_word(word, variables, folder, build));
  return join(parts, " ");
}

}  // namespace accdoctor::make
