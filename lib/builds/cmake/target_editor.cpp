#include "builds/cmake/target_editor.h"

#include <llvm/ADT/StringExtras.h>

#include "builds/cmake/definitions.h"
#include "builds/cmake/variables.h"
#include "builds/target_changes.h"
#include "builds/text_layout.h"
#include "support/system.h"

namespace accdoctor {
namespace {

constexpr std::string_view kScopes =
    "PRIVATE PUBLIC INTERFACE LINK_PRIVATE LINK_PUBLIC LINK_INTERFACE_LIBRARIES";

/// The targets that a command is about.
Words subjects_of(const Statement& statement) {
  const Words& words = statement.words;
  const auto until = [&](size_t start, std::string_view ends) {
    const auto first = words.begin() + static_cast<std::ptrdiff_t>(start);
    return Words(first, std::find_if(first, words.end(), [&](auto& word) { return matches(ends, word); }));
  };
  if (words.empty()) return {};
  if (statement.name() == "set_target_properties") return until(0, "PROPERTIES");
  if (statement.name() == "set_property")
    return words.front() == "TARGET" ? until(1, "APPEND* PROPERTY") : Words{};
  return {words.front()};
}

/// The index of the argument that is spelt so, or the count of all.
size_t index_of(const Statement& statement, const std::string& text) {
  const auto& arguments = statement.call().arguments;
  return std::ranges::find(arguments, text, &CMakeArgument::text) - arguments.begin();
}

/// The first of the frames that are in its own CMakeLists.txt.
size_t folder_depth(const Statement& statement) {
  const auto frames = std::views::reverse(statement.frames);
  return frames.end() - std::ranges::find(frames, Frame::Kind::folder, &Frame::kind);
}

/// The outermost frame in its folder whose text is not its own, or else the last.
size_t open_depth(const Statement& statement) {
  size_t depth = folder_depth(statement);
  while (depth + 1 < statement.frames.size() && !statement.frames[depth]->is_closed()) ++depth;
  return depth;
}

bool is_open(const Statement& statement) { return open_depth(statement) + 1 == statement.frames.size(); }

std::string last_scope(const Statement& statement) {
  const auto words = std::views::reverse(statement.words);
  const auto scope = find_if(words, [](const std::string& word) { return matches(kScopes, word); });
  return scope == words.end() ? "" : *scope;
}

}  // namespace

TargetEditor::TargetEditor(const ListsOutline& outline, const BuildTarget& target,
                           const Statement& definition, BuildFiles& files)
    : outline_(outline), target_(target), definition_(definition), files_(files) {
  for (const Statement& statement : outline.statements) {
    const bool is_later = statement.order > definition.order ||
                          (definition.name() == "end" && statement.lists == definition.lists);
    if (is_later && !are_exclusive(statement, definition)) later_.push_back(&statement);
  }
}

bool TargetEditor::names_target(const Statement& statement) const {
  return contains(subjects_of(statement), target_.name);
}

bool TargetEditor::may_name_target(const Statement& statement) const {
  return names_target(statement) ||
         (statement.lists == definition_.lists && !all_of(subjects_of(statement), is_known));
}

TargetEditor::Statements TargetEditor::own_calls(std::string_view commands) const {
  return those_of(later_, [&](const Statement* statement) {
    return matches(commands, statement->name()) && names_target(*statement) &&
           !is_for_other_system(*statement);
  });
}

TargetEditor::Statements TargetEditor::setters_of(const std::string& name) const {
  return those_of(later_, [&](const Statement* statement) {
    return matches("set_target_properties set_property", statement->name()) && may_name_target(*statement) &&
           contains(statement->words, name) && !is_for_other_system(*statement);
  });
}

bool TargetEditor::is_condition(const Frame& frame) const {
  return frame.kind == Frame::Kind::branch &&
         (frame.branch > 0 || frame.condition != Words{"TARGET", target_.name});
}

bool TargetEditor::runs_with(const Statement& statement, const Statement& other) const {
  return none_of(
      statement.frames | std::views::drop(shared_depth(statement, other)),
      [&](const Frame* frame) { return is_condition(*frame) || frame->kind == Frame::Kind::loop; });
}

bool TargetEditor::is_editable(const Statement& statement) const {
  return is_open(statement) && statement.lists->is_own && runs_with(statement, definition_) &&
         statement.returns <= definition_.returns && subjects_of(statement) == Words{target_.name};
}

const Statement* TargetEditor::last_editable(const Statements& statements) const {
  for (const Statement* statement : std::views::reverse(statements)) {
    if (statement->lists == definition_.lists && is_editable(*statement)) return statement;
  }
  return nullptr;
}

std::string TargetEditor::spelling(const Statement& statement, size_t first, size_t last) const {
  const auto& arguments = statement.call().arguments;
  if (first > last || last >= arguments.size()) return "";
  return files_.text(statement.file())
      .substr(arguments[first].begin, arguments[last].end - arguments[first].begin);
}

std::string TargetEditor::styled(const std::string& command, const std::string& arguments) const {
  const Frame& frame = *definition_.frames.back();
  const CMakeCall& model = definition_.name() == "end" ? frame.file->calls.front() : *frame.call;
  const llvm::StringRef text = llvm::StringRef(files_.text(frame.file->path)).slice(model.begin, model.end);
  const auto [name, rest] = text.split('(');
  const std::string padding = rest.starts_with(" ") && rest.ends_with(" )") ? " " : "";
  return fmt::format("{0}{1}({2}{3}{2})", name.upper() == name ? llvm::StringRef(command).upper() : command,
                     name.substr(name.rtrim().size()).str(), padding, arguments);
}

void TargetEditor::add_call(const Statement& after, const std::string& command,
                            const std::string& before_name, const std::string& after_name) {
  // The new call goes below the whole block, loop or function that the other is in.
  const size_t shared = shared_depth(after, definition_);
  size_t depth = std::min(shared, open_depth(after));
  while (depth < open_depth(after) && (after.frames[depth]->kind == Frame::Kind::include ||
                                       after.frames[depth]->kind == Frame::Kind::folder))
    ++depth;
  const Frame& anchor = *after.frames[depth];
  if (!anchor.file->is_own || (is_open(after) && after.returns > definition_.returns))
    throw UncertainPlace(
        fmt::format("a later {} in {} may or may not run", after.name(), file_name(after.file())));
  const bool needs_guard =
      definition_.name() == "end" || any_of(definition_.frames | std::views::drop(std::min(depth, shared)),
                                            [&](const Frame* frame) { return is_condition(*frame); });
  const bool is_beside = anchor.call == &after.call() && subjects_of(after) == Words{target_.name} &&
                         after.name() != "set_property";
  const std::string name = is_beside ? spelling(after, 0, 0) : target_.name;
  std::string& text = files_.text(anchor.file->path);
  Words lines{styled(command, before_name + name + " " + after_name)};
  if (needs_guard)
    lines = {styled("if", "TARGET " + name),
             (text.find("\n\t") == std::string::npos ? "  " : "\t") + lines.front(),
             replaced(styled("endif", ""), "(  )", "()")};
  insert_lines_after(text, anchor.end, lines,
                     anchor.call->name == "end" ? "" : indentation_at(text, anchor.call->begin));
}

std::string TargetEditor::property(const std::string& name) const {
  const Statements setters = setters_of(name);
  if (setters.empty()) return "";
  const size_t value = index_of(*setters.back(), name) + 1;
  return spelling(*setters.back(), value, value);
}

void TargetEditor::set_property(const std::string& name, const std::string& value) {
  const Statements setters = setters_of(name);
  const Statement* last =
      setters.empty() ? last_editable(own_calls("set_target_properties")) : setters.back();
  const auto add_setter = [&](const Statement& after) {
    add_call(after, "set_target_properties", "", fmt::format("PROPERTIES {} {}", name, value));
  };
  if (last == nullptr) {
    add_setter(definition_);
    return;
  }
  const auto& arguments = last->call().arguments;
  std::string& text = files_.text(last->file());
  if (setters.empty()) {
    const bool has_pair = arguments.size() > 3;
    insert_item(text, arguments[arguments.size() - (has_pair ? 2 : 1)].begin, arguments.back().end,
                name + " " + value);
    return;
  }
  const size_t first = index_of(*last, name) + 1;
  if (!is_editable(*last) || first >= arguments.size() || contains(last->words, "APPEND")) {
    add_setter(last->order > definition_.order ? *last : definition_);
    return;
  }
  const size_t end = (last->name() == "set_property" ? arguments.back() : arguments[first]).end;
  text.replace(arguments[first].begin, end - arguments[first].begin, value);
}

size_t TargetEditor::count(const std::string& item) const {
  size_t found = 0;
  for (const Statement* statement : own_calls("target_link_* set_property")) {
    for (size_t i = 1; i < statement->call().arguments.size(); ++i)
      found += spelling(*statement, i, i) == item ? 1 : 0;
  }
  return found;
}

bool TargetEditor::has_word(std::string_view commands, std::string_view patterns) const {
  return any_of(own_calls(commands), [&](const Statement* statement) {
    return any_of(statement->words, [&](const std::string& word) { return matches(patterns, word); });
  });
}

// CMake refuses a target that gets target_link_libraries both with and without a keyword.
TargetEditor::Signature TargetEditor::signature() const {
  const auto signature_of = [](const Statement& statement) {
    if (statement.words.size() < 2 || !is_known(statement.words[1])) return Signature::unknown;
    return matches(kScopes, statement.words[1]) ? Signature::keyword : Signature::plain;
  };
  bool is_hidden = definition_.name() == "end";
  std::set<Signature> own;
  for (const Statement* statement : later_) {
    const bool links = statement->name() == "target_link_libraries";
    if (links && names_target(*statement) && signature_of(*statement) != Signature::unknown)
      own.insert(signature_of(*statement));
    is_hidden |=
        (links && may_name_target(*statement)) || (is_foreign(*statement) && names_target(*statement));
  }
  // The branches of an `if` may differ.
  if (!own.empty()) return own.size() == 1 ? *own.begin() : Signature::unknown;
  if (is_hidden) return Signature::unknown;
  const auto uses = [&](Signature signature) {
    return std::ranges::count_if(outline_.statements, [&](const Statement& statement) {
      return statement.name() == "target_link_libraries" && signature_of(statement) == signature;
    });
  };
  return uses(Signature::plain) > uses(Signature::keyword) ? Signature::plain : Signature::keyword;
}

const Statement& TargetEditor::start_of(const std::string& list) const {
  const Statements resets = those_of(setters_of(list), [](const Statement* statement) {
    return !contains(statement->words, "APPEND") && !contains(statement->words, "APPEND_STRING");
  });
  return resets.empty() || resets.back()->order < definition_.order ? definition_ : *resets.back();
}

void TargetEditor::extend(const Statement& statement, const std::string& scope, const std::string& item) {
  const auto& arguments = statement.call().arguments;
  const std::string last = last_scope(statement);
  // No other target takes anything from a program.
  const bool is_program = definition_.name() == "add_executable";
  const bool joins = last.empty() || last.ends_with(scope) || (is_program && last.ends_with("PUBLIC"));
  const size_t model =
      joins ? arguments.size() - 1 : std::min(index_of(statement, last), arguments.size() - 1);
  std::string& text = files_.text(statement.file());
  const std::string keyword = (last.starts_with("LINK_") ? "LINK_" : "") + scope + " ";
  insert_item(text, arguments[model].begin, arguments.back().end, joins ? item : keyword + item);
}

void TargetEditor::add_library(const std::string& item, bool must_be_last) {
  // A static library is not linked itself; what it needs must reach the targets that are.
  const std::string list = target_.output.ends_with(".a") ? "INTERFACE_LINK_LIBRARIES" : "LINK_LIBRARIES";
  const Statement& start = start_of(list);
  const Statements calls = those_of(later_, [&](const Statement* statement) {
    if (&start != &definition_ && statement->order < start.order) return false;
    const bool adds = statement->name() == "target_link_libraries"
                          ? !contains(statement->words, "LINK_INTERFACE_LIBRARIES")
                          : statement->name() == "set_property" && contains(statement->words, list);
    return adds && may_name_target(*statement) && statement->lists == definition_.lists &&
           !is_for_other_system(*statement);
  });
  if (const Statement* call = last_editable(calls);
      call != nullptr && (!must_be_last || call == calls.back())) {
    extend(*call, "PRIVATE", item);
    return;
  }
  const bool follows = must_be_last && !calls.empty() && calls.back()->order > definition_.order;
  const Statement& after = follows ? *calls.back() : start;
  if (signature() == Signature::unknown) {
    add_call(after, "set_property", "TARGET ", fmt::format("APPEND PROPERTY {} {}", list, item));
    return;
  }
  add_call(after, "target_link_libraries", "", (signature() == Signature::keyword ? "PRIVATE " : "") + item);
}

void TargetEditor::add_item(const std::string& command, const std::string& scope, const std::string& item) {
  const Statement& start = start_of(llvm::StringRef(command).split('_').second.upper());
  if (const Statement* call = last_editable(own_calls(command));
      call != nullptr && (&start == &definition_ || call->order > start.order)) {
    extend(*call, scope, item);
    return;
  }
  add_call(start, command, "", scope + " " + item);
}

bool TargetEditor::drop(const std::string& word) {
  for (const Statement* statement : own_calls("target_link_libraries target_link_options")) {
    const auto& arguments = statement->call().arguments;
    const auto found = std::find_if(
        arguments.begin() + 1, arguments.end(),
        [&](const CMakeArgument& argument) { return argument.text == word || "-l" + argument.text == word; });
    if (found == arguments.end() || !is_open(*statement) || !statement->lists->is_own) continue;
    erase_item(files_.text(statement->file()), found->begin, found->end);
    return true;
  }
  return false;
}

const Statement& TargetEditor::user_of(const std::string& item) const {
  for (const Statement* statement : own_calls("target_link_libraries set_property")) {
    if (contains(statement->words, item) && is_editable(*statement)) return *statement;
  }
  return definition_;
}

const Statement* TargetEditor::finder_of(const std::string& package, const std::string& item) const {
  const Statement& user = user_of(item);
  for (const Statement& statement : outline_.statements) {
    if (statement.order >= user.order) break;
    // An imported target is seen only in the folder that finds it, and below.
    if (statement.name() == "find_package" && subjects_of(statement) == Words{package} &&
        runs_with(statement, user) && folder_depth(statement) <= shared_depth(statement, user))
      return &statement;
  }
  return nullptr;
}

void TargetEditor::find_package(const std::string& package, const std::string& item) {
  // Early in the user's own block, so that it serves the other targets there, but after the languages.
  const Statement& user = user_of(item);
  const size_t depth = open_depth(user);
  const Frame* opening = nullptr;
  const Frame* first_target = nullptr;
  for (const Statement& statement : outline_.statements) {
    if (statement.order >= user.order) break;
    if (statement.lists != user.lists || shared_depth(statement, user) != depth) continue;
    if (matches("project enable_language find_package", statement.name())) opening = statement.frames[depth];
    if (first_target == nullptr && matches("add_library add_executable", statement.name()))
      first_target = statement.frames[depth];
  }
  const Words lines{styled("find_package", package + " REQUIRED")};
  const Frame& own = *user.frames[depth];
  std::string& text = files_.text(own.file->path);
  if (opening != nullptr) {
    insert_lines_after(text, opening->end, lines, indentation_at(text, opening->call->begin));
    return;
  }
  insert_lines_before(text, (first_target == nullptr ? own : *first_target).call->begin, lines);
}

void TargetEditor::enable_language(const std::string& language, bool is_in_build) {
  const Statement* project = nullptr;
  for (const Statement& statement : outline_.statements) {
    if (!matches("project enable_language", statement.name())) continue;
    if (project == nullptr && statement.name() == "project") project = &statement;
    const auto is_language = [](const std::string& word) {
      return matches("C CXX CUDA Fortran NONE ASM*", word);
    };
    const bool has_it =
        contains(statement.words, language) || (language == "CXX" && none_of(statement.words, is_language));
    const bool is_seen = folder_depth(statement) <= shared_depth(statement, definition_);
    if (has_it && is_seen &&
        (is_in_build || (statement.name() != "project" && runs_with(statement, definition_))))
      return;
  }
  if (project == nullptr || project->frames.front()->kind == Frame::Kind::folder)
    throw UncertainPlace("the top CMakeLists.txt has no project()");
  const Frame& anchor = *project->frames.front();
  std::string& text = files_.text(anchor.file->path);
  insert_lines_after(text, anchor.end, {styled("enable_language", language)},
                     indentation_at(text, anchor.call->begin));
}

}  // namespace accdoctor
