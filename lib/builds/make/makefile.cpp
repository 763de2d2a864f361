#include "builds/make/makefile.h"

#include <llvm/Support/Regex.h>

#include "support/error.h"
#include "support/reading.h"
#include "support/system.h"

namespace accdoctor::make {
namespace {

/// What `make -p -f /dev/null` lists for C, C++ and Fortran.
std::string built_in_text() {
  std::string text =
      "CC = cc\nCXX = g++\nFC = f77\nF77 = $(FC)\nLD = ld\nAR = ar\nARFLAGS = rv\nRM = rm -f\nMAKE = make\n"
      "SHELL = /bin/sh\nOUTPUT_OPTION = -o $@\nLINK.o = $(CC) $(LDFLAGS) $(TARGET_ARCH)\n"
      "%: %.o\n\t$(LINK.o) $^ $(LOADLIBES) $(LDLIBS) -o $@\n";
  for (const auto& [suffixes, start] : {std::pair{"c", "$(CC) $(CFLAGS) $(CPPFLAGS)"},
                                        {"cc cpp C", "$(CXX) $(CXXFLAGS) $(CPPFLAGS)"},
                                        {"f", "$(FC) $(FFLAGS)"},
                                        {"F", "$(FC) $(FFLAGS) $(CPPFLAGS)"}}) {
    for (const std::string& suffix : split(suffixes, ' ')) {
      text += fmt::format(
          "COMPILE.{0} = {1} $(TARGET_ARCH) -c\nLINK.{0} = {1} $(LDFLAGS) $(TARGET_ARCH)\n"
          "%.o: %.{0}\n\t$(COMPILE.{0}) $(OUTPUT_OPTION) $<\n"
          "%: %.{0}\n\t$(LINK.{0}) $^ $(LOADLIBES) $(LDLIBS) -o $@\n",
          suffix, start);
    }
  }
  return text;
}

Words target_names(std::string_view text) {
  Words names = blank_separated(without_unset(text));
  for (std::string& name : names) {
    while (name.starts_with("./") && name.size() > 2) name.erase(0, 2);
  }
  return names;
}

/// Reads one file, or the text of one $(eval).
class Reader {
 public:
  Reader(Makefile& makefile, const Invocation& invocation, const Texts& texts, size_t depth)
      : makefile_(makefile),
        variables_(makefile.variables),
        invocation_(invocation),
        texts_(texts),
        depth_(depth) {
    constexpr size_t kDeepest = 32;
    if (depth > kDeepest) throw InputError("", "its includes are more than 32 deep");
  }

  void read_file(const std::string& name) && {
    constexpr size_t kMostFiles = 1000;
    if (makefile_.files.size() == kMostFiles) throw InputError("", "it includes more than 1000 files");
    file_ = real_path(in_folder(invocation_.folder, name));
    makefile_.files.push_back(file_);
    variables_.globals["MAKEFILE_LIST"].value += " " + name;
    std::move(*this).read_text({.value = text_of(texts_, file_)});
  }

  void read_text(Variable text) && {
    text_ = std::move(text.value);
    origin_ = text.origin;
    inherited_ = std::move(text.uses);
    lines_ = logical_lines(text_);
    while (next_ < lines_.size()) {
      read_line(lines_[next_++]);
      for (Variable& evaluated : std::exchange(variables_.evaluated, {}))
        nested().read_text(std::move(evaluated));
    }
  }

 private:
  enum class Branch : uint8_t { taken, waiting, done };

  [[nodiscard]] Reader nested() const { return {makefile_, invocation_, texts_, depth_ + 1}; }

  [[nodiscard]] bool is_active() const {
    return all_of(branches_, [](Branch branch) { return branch == Branch::taken; });
  }

  /// In a template, configure's @NAME@ is a variable that is set elsewhere.
  [[nodiscard]] std::string source(Span part) const {
    std::string text = joined_lines(part.in(text_));
    if (!matches("*.in *.am", file_)) return text;
    static const llvm::Regex substitution("@([A-Za-z_][A-Za-z0-9_]*)@");
    while (substitution.match(text)) text = substitution.sub("$(configured.\\1)", text);
    return text;
  }

  std::string expanded(Span part, Uses& uses) { return variables_.expand(source(part), uses); }

  Uses note(Statement::Kind kind, Span line, Span words, const std::string& variable = "") {
    if (file_.empty()) return inherited_;
    makefile_.statements.push_back({kind, file_, line, words, variable, !branches_.empty()});
    return {.statements = {makefile_.statements.size() - 1}};
  }

  void read_line(Span line) {
    if (rule_ && text_[line.begin] == '\t') {
      if (is_active()) add_recipe(line, {line.begin + 1, line.end});
      return;
    }
    const Span code = code_of(text_, line);
    const std::vector<Span> words = written_words(text_, code);
    if (words.empty()) return;
    const std::optional<Assignment> assignment = parse_assignment(text_, code);
    if (!assignment && (read_conditional(source(code)) || read_definition(line, words))) return;
    if (!is_active()) return;
    rule_.reset();
    const std::string first = words[0].in(text_);
    if (assignment) {
      Uses uses;
      const std::string name = without_unset(variables_.expand(assignment->name, uses));
      variables_.assign(variables_.globals, name, assignment->sign, variable_of(*assignment, line));
    } else if (matches("include -include sinclude", first)) {
      include({words[0].end, code.end}, first == "include");
    } else if (!matches("export unexport vpath undefine", first)) {
      read_rule(line, code);
    }
  }

  Variable variable_of(const Assignment& assignment, Span line) {
    return {.value = replaced(source(assignment.value), "\\#", "#"),
            .origin = assignment.is_override ? Variable::Origin::forced : origin_,
            .uses = note(Statement::Kind::assignment, line, assignment.value, assignment.name)};
  }

  bool read_conditional(llvm::StringRef code) {
    const llvm::StringRef word = code.take_until([](char c) { return c == ' ' || c == '\t' || c == '('; });
    const llvm::StringRef rest = code.drop_front(word.size()).trim();
    const bool is_automakes = file_.ends_with(".am");
    if (matches(is_automakes ? "if" : "ifeq ifneq ifdef ifndef", word)) {
      const Branch open = is_active() && test(word.str(), rest) ? Branch::taken : Branch::waiting;
      branches_.push_back(is_active() ? open : Branch::done);
    } else if (word == "else" && !branches_.empty()) {
      if (branches_.back() != Branch::waiting) {
        branches_.back() = Branch::done;
      } else if (branches_.pop_back(); is_automakes || !rest.starts_with("if") || !read_conditional(rest)) {
        branches_.push_back(Branch::taken);
      }
    } else if (word == "endif" && !branches_.empty()) {
      branches_.pop_back();
    } else {
      return false;
    }
    return true;
  }

  bool test(const std::string& word, llvm::StringRef condition) {
    Uses uses;
    if (word == "if") return condition.consume_front("!") != variables_.guess(condition.str(), false);
    if (word.ends_with("def")) {
      const std::string name = without_unset(variables_.expand(condition, uses));
      const Variable* variable = variables_.find(name);
      const bool is_set = variable == nullptr ? variables_.guess("the environment sets " + name, false)
                                              : !variable->value.empty();
      return is_set == (word == "ifdef");
    }
    Words sides = shell_split(condition);
    if (condition.consume_front("(") && condition.consume_back(")")) {
      const size_t comma = find_outside_references(condition, ",");
      sides = {condition.take_front(comma).trim().str(), condition.substr(comma).substr(1).trim().str()};
    }
    sides.resize(2);
    const std::string left = variables_.expand(sides[0], uses);
    const std::string right = variables_.expand(sides[1], uses);
    bool is_equal = squeezed(without_unset(left)) == squeezed(without_unset(right));
    if (is_uncertain(left + right)) is_equal = variables_.guess(join(sides, " is "), is_equal);
    return is_equal == (word == "ifeq");
  }

  bool read_definition(Span line, std::span<const Span> words) {
    if (matches("override export", words[0].in(text_))) words = words.subspan(1);
    if (words.size() < 2 || words[0].in(text_) != "define") return false;
    Span body{next_line(text_, line.end), next_line(text_, line.end)};
    for (size_t open = 1; next_ < lines_.size();) {
      const Span inner = lines_[next_++];
      const Words start = blank_separated(inner.in(text_));
      if (!start.empty() && start[0] == "define") ++open;
      if (!start.empty() && start[0] == "endef" && --open == 0) break;
      body.end = inner.end;
    }
    if (!is_active()) return true;
    rule_.reset();
    const std::string name = llvm::StringRef(words[1].in(text_)).rtrim(":=").str();
    variables_.assign(variables_.globals, name, words.size() > 2 ? words[2].in(text_) : "=",
                      {.value = source(body), .uses = note(Statement::Kind::recipe, body, body)});
    return true;
  }

  void include(Span names, bool is_required) {
    Uses uses;
    for (const std::string& name : blank_separated(expanded(names, uses))) {
      // The compiler's lists of headers are large, and change no command.
      if (matches("*.d *.Po *.Plo", name)) continue;
      const Words found = files_matching(without_unset(name), invocation_.folder);
      makefile_.has_gap |= found.empty() && (is_required || is_uncertain(name)) && !file_.ends_with(".am");
      for (const std::string& path : found) nested().read_file(path);
    }
  }

  void read_rule(Span line, Span code) {
    const std::string_view text = std::string_view(text_).substr(0, code.end);
    MakeRule rule{.is_built_in = origin_ == Variable::Origin::built_in};
    const size_t colon = std::min(find_outside_references(text, ":", code.begin), code.end);
    rule.targets = target_names(expanded({code.begin, colon}, rule.uses));
    if (colon == code.end) return;
    const size_t semicolon = std::min(find_outside_references(text, ";", colon), code.end);
    Span rest{std::min(text.find_first_not_of(':', colon), code.end), semicolon};
    if (const std::optional<Assignment> assignment = parse_assignment(text, rest)) {
      makefile_.target_assignments.push_back({rule.targets, *assignment, variable_of(*assignment, line)});
      return;
    }
    if (const size_t second = find_outside_references(text, ":", rest.begin); second < rest.end) {
      rule.pattern = join(target_names(expanded({rest.begin, second}, rule.uses)), "");
      rest.begin = second + 1;
    }
    std::string needs = expanded(rest, rule.uses);
    // What is left is for .SECONDEXPANSION.
    if (needs.find('$') != std::string::npos) needs = kUnknown;
    rule.prerequisites = target_names(llvm::StringRef(needs).split('|').first);
    rule.order_only = target_names(llvm::StringRef(needs).split('|').second);
    rest.end = std::min(rest.end, find_outside_references(text, "|", rest.begin));
    rule.uses.add(note(Statement::Kind::prerequisites, line, rest));
    if (!file_.empty()) rule.statement = makefile_.statements.size() - 1;
    rule.end = line.end;
    read_suffixes(rule);
    rule_ = makefile_.rules.size();
    rule_depth_ = branches_.size();
    makefile_.rules.push_back(std::move(rule));
    if (semicolon != code.end) add_recipe(line, {semicolon + 1, line.end});
  }

  static void read_suffixes(MakeRule& rule) {
    if (rule.targets.size() != 1 || !matches(".[a-zCF]*", rule.targets[0]) || matches("*/*", rule.targets[0]))
      return;
    const Words suffixes = split(rule.targets[0], '.');
    if (suffixes.size() > 2 || (suffixes.size() == 1 && !rule.prerequisites.empty())) return;
    rule.targets = {suffixes.size() == 2 ? "%." + suffixes[1] : "%"};
    rule.prerequisites = {"%." + suffixes[0]};
  }

  void add_recipe(Span line, Span words) {
    MakeRule& rule = makefile_.rules.at(rule_.value_or(0));
    rule.recipe.push_back({.value = source(words), .uses = note(Statement::Kind::recipe, line, words)});
    rule.end = branches_.size() == rule_depth_ ? std::optional(line.end) : std::nullopt;
  }

  Makefile& makefile_;
  Variables& variables_;
  const Invocation& invocation_;
  const Texts& texts_;
  size_t depth_;
  std::string file_;
  std::string text_;
  Variable::Origin origin_ = Variable::Origin::file;
  Uses inherited_;
  std::vector<Span> lines_;
  size_t next_ = 0;
  std::vector<Branch> branches_;
  std::optional<size_t> rule_;
  size_t rule_depth_ = 0;
};

}  // namespace

std::string text_of(const Texts& texts, const std::string& path) {
  if (texts.contains(path)) return texts.at(path);
  return is_file(path) ? read_build_file(path) : "";
}

Makefile read_makefile(const Invocation& invocation, const Texts& texts) {
  Makefile makefile{.variables = {invocation.folder, invocation.reversed_guesses}};
  const auto reader = [&] { return Reader(makefile, invocation, texts, 0); };
  reader().read_text({.value = built_in_text(), .origin = Variable::Origin::built_in});
  for (const char* name : {"CURDIR", "PWD"}) makefile.variables.globals[name] = {invocation.folder};
  for (const std::string& name : invocation.overrides)
    makefile.variables.globals[name] = {.value = {kUnknown}, .origin = Variable::Origin::command_line};
  for (const std::string& file : invocation.files) reader().read_file(path_within(file, invocation.folder));
  return makefile;
}

bool is_generated(const std::string& path) {
  constexpr size_t kHeadLines = 8;
  if (is_file(path + ".in")) return true;
  const std::string text = read_source(path);
  return any_of(logical_lines(text) | std::views::take(kHeadLines), [&](Span line) {
    return matches(
        "#*generated?by* #*generated?from* #*generated?file* #*generated?automatically* "
        "#*auto*generated* #*do?not?edit*",
        lower(line.in(text)));
  });
}

}  // namespace accdoctor::make
