#include <llvm/ADT/StringExtras.h>

#include "builds/meson/arguments.h"
#include "builds/target_changes.h"
#include "builds/text_layout.h"
#include "support/source_names.h"
#include "support/system.h"

namespace accdoctor {
namespace {

using Kind = BuildChange::Kind;

class MesonPatcher {
 public:
  MesonPatcher(const Build& build, BuildFiles& files) : build_(build), files_(files) {}

  void apply(const BuildChange& change) {
    std::optional<MesonArgument> argument = meson_argument(change, build_);
    if (!argument) throw UncertainPlace("Meson has no simple word for it");
    const BuildTarget* library = change.kind == Kind::own_library ? prepare_library(change) : nullptr;
    if (argument->keyword == "link_language") add_language(*change.target, argument->values.front());
    edit(*change.target, [&](const MesonProject& project, const MesonCall& call, std::string& text) {
      if (library != nullptr) {
        argument->values = {project.variable_of(*library, *call.statement)};
        if (argument->values.front().empty())
          throw UncertainPlace("no variable is sure to hold " + library->name + " at that point");
      }
      const std::string dependency = argument->keyword == "link_args"
                                         ? project.dependency_for(join(change.values, " "), *call.statement)
                                         : "";
      merge_argument(text, call,
                     dependency.empty() ? *argument : MesonArgument{"dependencies", {dependency}});
    });
  }

  void drop(const BuildTarget& target, const std::string& word) {
    edit(target, [&](const MesonProject&, const MesonCall& call, std::string& text) {
      if (call.statement->is_in_loop || !drop_link_argument(text, call, word))
        throw UncertainPlace("its own link_args do not spell out " + word);
    });
  }

  [[nodiscard]] std::string advice() const {
    return in_loops_.empty() ? "" : "this changes each target of the loop that makes " + listing(in_loops_);
  }

 private:
  /// For each call that may make the target.
  void edit(const BuildTarget& target,
            const std::function<void(const MesonProject&, const MesonCall&, std::string&)>& work) {
    if (!is_file(target.build_file)) throw UncertainPlace("meson-info does not say where it is defined");
    if (file_name(build_.root) == "bbdir" &&
        files_.text(target.build_file).find("fortranobject.c") != std::string::npos)
      throw UncertainPlace("f2py writes this meson.build anew each time; give it link_args in LDFLAGS");
    for (size_t i = 0, count = 1; i < count; ++i) {
      const MesonProject project(target.build_file, files_);
      const std::vector<MesonCall> calls = project.calls_of(target);
      if (calls.empty()) throw UncertainPlace("the call that makes it was not found");
      count = calls.size();
      if (calls[i].statement->is_in_loop) add_unique(in_loops_, target.name);
      work(project, calls[i], files_.text(target.build_file));
    }
  }

  /// Makes it one that link_with can take.
  const BuildTarget* prepare_library(const BuildChange& change) {
    const auto library = std::ranges::find(build_.targets, change.values.front(), &BuildTarget::name);
    if (library == build_.targets.end()) throw UncertainPlace(change.values.front() + " is no target");
    edit(*library, [&](const MesonProject& project, const MesonCall& call, std::string& text) {
      const MesonToken& first = call.statement->tokens.front();
      if (first.text != call.function || call.statement->is_in_loop) return;
      std::string name = "lib" + library->declared_name;
      std::ranges::replace_if(name, [](char c) { return !llvm::isAlnum(c); }, '_');
      const auto is_taken = [&](const MesonStatement& other) {
        return other.variable == name && !contains(project.calls_of(*library), &other, &MesonCall::statement);
      };
      while (any_of(project.statements(), is_taken)) name += "_target";
      text.insert(first.begin, name + " = ");
    });
    // Meson refuses a static library without it in a shared one, even where the linker would not.
    const auto lacks_pic = [&](const BuildStep& step) {
      return step.output.starts_with(library->object_folder + "/") &&
             none_of(step.command.words, [](const std::string& word) { return word.ends_with("-fPIC"); });
    };
    if (library->output.ends_with(".a") && is_shared_library_name(change.target->output) &&
        any_of(build_.steps, lacks_pic))
      apply({Kind::pic, &*library});
    return &*library;
  }

  void add_language(const BuildTarget& target, const std::string& language) {
    edit(target, [&](const MesonProject& project, const MesonCall& call, std::string&) {
      const auto adds_it = [&](const MesonStatement& statement) {
        return matches("project add_languages", statement.tokens.front().text) &&
               contains(statement.tokens, language, &MesonToken::text) &&
               is_sure_before(statement, *call.statement);
      };
      if (any_of(project.statements(), adds_it)) return;
      const MesonStatement& first = project.statements().front();
      insert_lines_after(files_.text(first.file), first.tokens.back().end,
                         {"add_languages(" + language + ", native: false)"}, "");
    });
  }

  const Build& build_;
  BuildFiles& files_;
  Words in_loops_;
};

PatchOutcome lines_to_add(const TargetChanges& wanted, const Build& build, const std::string& doubt) {
  std::vector<const BuildTarget*> targets;
  for (const BuildChange& change : wanted.changes) add_unique(targets, change.target);
  Words lines;
  for (const BuildTarget* target : targets) {
    const std::optional<Fix> fix =
        meson_fix(those_of(wanted.changes, [&](auto& change) { return change.target == target; }), build);
    if (!fix || !wanted.dropped.empty()) break;
    lines.push_back(fmt::format("# {}, in {}\n{}", target->name,
                                path_within(target->build_file, build.source_folder), fix->snippet));
  }
  if (lines.empty() || lines.size() < targets.size())
    return {.advice = "make the build run these commands (" + doubt + ")"};
  return {.advice = "add these arguments, with each keyword only once in a target (" + doubt + ")",
          .lines = join(lines, "\n")};
}

}  // namespace

PatchOutcome patch_meson(const BuildRepair& repair, const Build& build, BuildFiles& files) {
  const std::optional<TargetChanges> wanted = target_changes(repair, build);
  if (!wanted) return {.advice = "make the build run these commands, for which Meson has no simple words"};
  BuildFiles draft = files;
  MesonPatcher patcher(build, draft);
  try {
    for (const std::string& word : wanted->dropped) patcher.drop(*repair.target, word);
    for (const BuildChange& change : wanted->changes) patcher.apply(change);
  } catch (const UncertainPlace& doubt) {
    return lines_to_add(*wanted, build, doubt.what());
  }
  files = std::move(draft);
  return {.is_made = true, .advice = patcher.advice()};
}

}  // namespace accdoctor
