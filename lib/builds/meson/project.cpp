#include "builds/meson/project.h"

#include <llvm/ADT/StringExtras.h>

#include "support/reading.h"
#include "support/source_names.h"
#include "support/system.h"

namespace accdoctor {
namespace {

using StringVariables = std::map<std::string, std::string>;

/// What a sum of strings and variables gives, with * for what is not known.
std::string pattern_of(MesonTokens tokens, const StringVariables& variables) {
  constexpr size_t kLongest = 1024;
  if (parts_of(tokens, "?").size() != 1) return "*";
  std::string pattern;
  for (const MesonTokens part : parts_of(tokens, "+")) {
    const std::string text = spelling_of(part);
    if (part.size() == 1 && text.starts_with('\'')) {
      // In a pattern a space would part two, and ? matches any of these.
      for (const char c : llvm::StringRef(text).trim('\''))
        pattern += llvm::StringRef(" *[\\").contains(c) ? '?' : c;
    } else if (matches("'*@0@*'.format(*)", text) && !llvm::StringRef(part.front().text).contains(' ')) {
      const auto [before, after] = llvm::StringRef(part.front().text).trim('\'').split('@');
      pattern += before.str() + "*" + after.rsplit('@').second.str();
    } else {
      pattern += variables.contains(text) ? variables.at(text) : "*";
    }
  }
  return pattern.size() > kLongest ? "*" : pattern;
}

bool starts_project(const std::string& file) {
  const auto statements = split_meson(is_file(file) ? read_build_file(file) : "");
  return !statements.empty() && statements.front().front().text == "project";
}

std::string_view makers_of(const BuildTarget& target) {
  if (target.output.ends_with(".a")) return "static_library library both_libraries build_target";
  if (is_shared_library_name(target.output))
    return "shared_library shared_module extension_module library both_libraries build_target";
  return "executable build_target";
}

/// Whether the variable gets the call's own result.
bool is_assigned(const MesonCall& call) {
  const MesonStatement& statement = *call.statement;
  return !statement.variable.empty() && statement.tokens[2].text == call.function &&
         &call.brackets.back() == &statement.tokens.back();
}

}  // namespace

bool is_sure_before(const MesonStatement& one, const MesonStatement& user) {
  return &one < &user && std::ranges::mismatch(one.blocks, user.blocks).in1 == one.blocks.end();
}

MesonProject::MesonProject(const std::string& file, BuildFiles& files) {
  for (std::string folder = folder_of(file); folder.size() > 1; folder = folder_of(folder)) {
    if (const std::string top = in_folder(folder, "meson.build"); starts_project(top)) {
      read(top, {}, files);
      break;
    }
  }
  // A loop over subdir() may lead to it, at a time that is not known.
  if (!files_.contains(real_path(file))) {
    statements_.resize(std::min<size_t>(statements_.size(), 1));
    read(file, {}, files);
  }
  find_calls();
}

void MesonProject::read(const std::string& file, MesonStatement context, BuildFiles& files) {
  context.file = real_path(file);
  if (!is_file(file) || !files_.insert(context.file).second) return;
  std::vector<MesonStatement> outer;
  for (std::vector<MesonToken>& tokens : split_meson(files.text(file))) {
    const std::string first = tokens.front().text;
    if (matches("elif else endif endforeach", first) && !outer.empty()) {
      context = outer.back();
      outer.pop_back();
    }
    MesonStatement& statement = statements_.emplace_back(context);
    statement.variable = tokens.size() > 2 && tokens[1].text == "=" ? first : "";
    statement.tokens = std::move(tokens);
    if (matches("if elif else foreach", first)) {
      outer.push_back(context);
      context.blocks.push_back(++blocks_);
      context.is_in_loop |= first == "foreach";
    } else if (first == "subdir" && statement.tokens.size() > 3 &&
               matches("[,)]", statement.tokens[3].text)) {
      const std::string folder =
          in_folder(folder_of(file), llvm::StringRef(statement.tokens[2].text).trim('\''));
      read(in_folder(folder, "meson.build"), context, files);
    }
  }
}

void MesonProject::find_calls() {
  StringVariables variables;
  for (const MesonStatement& statement : statements_) {
    const MesonTokens tokens = statement.tokens;
    for (size_t i = 0; i < tokens.size(); ++i) {
      const std::string& word = tokens[i].text;
      if (tokens[i].kind != MesonToken::Kind::word) continue;
      if (tokens.front().text == "foreach") variables.erase(word);
      if (!matches("project executable *_module library s*_library both_libraries build_target", word))
        continue;
      const MesonTokens brackets = bracketed(tokens.subspan(i + 1));
      const std::vector<MesonTokens> arguments = items_of(brackets);
      if (arguments.empty() || brackets.front().text != "(") continue;
      calls_.push_back({&statement, word, brackets, pattern_of(arguments.front(), variables)});
      if (word == "project") variables["meson.project_name()"] = calls_.back().name;
    }
    if (!statement.variable.empty() && statement.blocks.empty()) {
      variables[statement.variable] = pattern_of(tokens.subspan(2), variables);
    } else {
      variables.erase(tokens.front().text);
    }
  }
}

std::vector<MesonCall> MesonProject::calls_of(const BuildTarget& target) const {
  const std::vector<MesonCall> possible = those_of(calls_, [&](const MesonCall& call) {
    return call.statement->file == target.build_file && matches(makers_of(target), call.function) &&
           matches(call.name, target.declared_name);
  });
  std::vector<MesonCall> named =
      those_of(possible, [](const MesonCall& call) { return call.name.find('*') == std::string::npos; });
  if (!named.empty()) return named;
  return possible.size() == 1 ? possible : named;
}

const MesonStatement* MesonProject::last_assignment(const std::string& variable,
                                                    const MesonStatement& user) const {
  for (const MesonStatement& statement : std::span(statements_.data(), &user) | std::views::reverse) {
    if (statement.variable == variable) return &statement;
  }
  return nullptr;
}

std::string MesonProject::variable_of(const BuildTarget& target, const MesonStatement& user) const {
  const std::vector<MesonCall> calls = calls_of(target);
  if (calls.empty()) return "";
  const MesonStatement& last = *calls.back().statement;
  const auto agrees = [&](const MesonCall& call) {
    return is_assigned(call) && call.statement->variable == last.variable && !call.statement->is_in_loop;
  };
  const bool holds = all_of(calls, agrees) && last_assignment(last.variable, user) == &last;
  return holds && (calls.size() > 1 || is_sure_before(last, user)) ? last.variable : "";
}

std::string MesonProject::dependency_for(const std::string& library, const MesonStatement& user) const {
  const std::map<std::string, std::string> packages{
      {"z", "zlib"}, {"pthread", "threads"}, {"-fopenmp", "openmp"}};
  for (const MesonStatement& statement : statements_) {
    if (statement.variable.empty() || !is_sure_before(statement, user)) continue;
    // One with other keywords may be switched off.
    const std::string value = spelling_of(MesonTokens(statement.tokens).subspan(2));
    const bool is_it =
        replaced(value, ",required:false", "").ends_with(".find_library(" + meson_string(library) + ")") ||
        (packages.contains(library) && value == "dependency('" + packages.at(library) + "')");
    if (is_it && value.find('?') == std::string::npos &&
        last_assignment(statement.variable, user) == &statement)
      return statement.variable;
  }
  return "";
}

}  // namespace accdoctor
