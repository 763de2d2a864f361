#include "builds/cmake/definitions.h"

#include <nlohmann/json.hpp>

#include "builds/cmake/variables.h"
#include "builds/target_changes.h"
#include "support/reading.h"
#include "support/system.h"

namespace accdoctor {
namespace {

using Statements = std::vector<const Statement*>;

/// A command by its file, its name and how many of that name precede it, which no edit changes.
using CallKey = std::tuple<std::string, std::string, size_t>;

CallKey key_of(const std::string& file, const std::vector<CMakeCall>& calls, const CMakeCall& call) {
  return {file, call.name, std::ranges::count(std::span(calls.data(), &call), call.name, &CMakeCall::name)};
}

std::optional<CallKey> key_at_line(const std::string& file, size_t line) {
  const std::string text = read_source(file);
  const std::vector<CMakeCall> calls = parse_cmake(text);
  size_t start = 0;
  for (size_t passed = 1; passed < line && start < text.size(); ++passed)
    start = std::min(text.find('\n', start), text.size()) + 1;
  const auto call = find_if(calls, [&](const CMakeCall& one) { return one.begin >= start; });
  return call == calls.end() ? std::nullopt : std::optional(key_of(file, calls, *call));
}

/// The commands that led to the target, from CMake's file API. Empty if the build has no reply.
std::set<CallKey> read_backtrace(const Build& build, const BuildTarget& target) {
  const std::string folder = in_folder(build.root, ".cmake/api/v1/reply");
  for (const std::string& path : list_folder(folder, "target-" + target.name + "-*.json")) {
    try {
      const auto reply = nlohmann::json::parse(read_source(path));
      if (reply.at("name") != target.name) continue;
      const nlohmann::json& graph = reply.at("backtraceGraph");
      std::set<CallKey> keys;
      nlohmann::json node = graph.at("nodes").at(reply.at("backtrace").get<size_t>());
      for (size_t left = graph.at("nodes").size(); left > 0 && node.contains("parent"); --left) {
        const std::string name = graph.at("files").at(node.at("file").get<size_t>());
        const std::string file = real_path(in_folder(build.source_folder, name));
        // The lines of a file that was edited since are no longer those.
        if (is_newer_than(file, in_folder(build.root, "CMakeFiles/cmake.check_cache"))) return {};
        if (const auto key = node.contains("line") ? key_at_line(file, node.at("line")) : std::nullopt)
          keys.insert(*key);
        node = graph.at("nodes").at(node.at("parent").get<size_t>());
      }
      return keys;
    } catch (const nlohmann::json::exception&) {
      return {};
    }
  }
  return {};
}

bool follows_backtrace(const Statement& statement, const std::set<CallKey>& backtrace) {
  for (const Frame* frame : std::views::reverse(statement.frames)) {
    if (frame->kind == Frame::Kind::folder) break;
    if (frame->kind != Frame::Kind::branch && frame->kind != Frame::Kind::loop &&
        !backtrace.contains(key_of(frame->file->path, frame->file->calls, *frame->call)))
      return false;
  }
  return true;
}

bool makes_target(const Statement& statement) {
  return matches("add_library add_executable", statement.name()) && !statement.words.empty() &&
         (statement.words.size() == 1 || !matches("ALIAS INTERFACE IMPORTED", statement.words[1])) &&
         !contains(statement.words, "IMPORTED");
}

bool has_other_type(const Statement& statement, const BuildTarget& target) {
  const bool is_static = target.output.ends_with(".a");
  return statement.words.size() > 1 && !target.output.empty() &&
         matches(is_static ? "SHARED MODULE" : "STATIC", statement.words[1]);
}

}  // namespace

bool is_for_other_system(const Statement& statement) {
  return any_of(statement.frames, [](const Frame* frame) {
    return frame->condition.size() == 1 && matches("WIN32 MSVC MINGW CYGWIN APPLE", frame->condition.front());
  });
}

bool is_foreign(const Statement& statement) {
  return !matches(
      "add_compile_* add_custom_* add_definitions add_dependencies add_executable add_library "
      "add_link_options "
      "add_test check_* cmake_* configure_* enable_* end export find_* get_* include include_* install "
      "link_* "
      "mark_as_advanced project set_* source_group target_compile_* target_include_directories target_link_* "
      "target_precompile_headers target_sources unset",
      statement.name());
}

std::vector<const Statement*> find_definitions(const ListsOutline& outline, const Build& build,
                                               const BuildTarget& target) {
  const auto lists = outline.files.find(real_path(target.build_file));
  if (lists == outline.files.end() || !lists->second.is_own)
    throw UncertainPlace("the file that defines it is not among the project's sources");
  Statements here;
  for (const Statement& statement : outline.statements) {
    if (statement.lists == &lists->second && !is_for_other_system(statement)) here.push_back(&statement);
  }
  const Statements makers = those_of(here, [&](const Statement* statement) {
    return makes_target(*statement) && !has_other_type(*statement, target) &&
           (statement->words.front() == target.name || !is_known(statement->words.front()));
  });
  if (const std::set<CallKey> backtrace = read_backtrace(build, target); !backtrace.empty()) {
    const auto maker =
        find_if(makers, [&](auto* statement) { return follows_backtrace(*statement, backtrace); });
    if (maker != makers.end()) return {*maker};
  }
  Statements named = those_of(makers, [](auto* statement) { return is_known(statement->words.front()); });
  // Another branch may have made it, in a way that does not show.
  const bool has_rival = any_of(here, [&](const Statement* other) {
    const bool may_make =
        contains(makers, other) || (is_foreign(*other) && contains(other->words, target.name));
    const auto is_beside = [&](const Statement* one) { return !are_exclusive(*one, *other); };
    return may_make && none_of(named, is_beside);
  });
  if (!named.empty() && !has_rival) return named;
  const auto may_come_early = [&](const Statement* statement) {
    return (contains(makers, statement) || is_foreign(*statement)) &&
           statement->returns < here.back()->returns;
  };
  if (here.empty() || here.back()->name() != "end" || any_of(here, may_come_early))
    throw UncertainPlace("the command that defines it was not found");
  return {here.back()};
}

}  // namespace accdoctor
