#include "rules/rules.h"
#include "support/source_names.h"
#include "support/system.h"
#include "workflows/check/checker.h"
#include "workflows/repair/evidence.h"

namespace accdoctor {

std::optional<Finding> doubt_on_outdated_objects(const Build& build, const std::string& folder) {
  const std::string below = real_path(folder) + "/";
  for (const BuildStep& step : build.steps) {
    // A record knows which compiles have failed, and its kept copies have times of their own.
    if (step.kind != BuildStep::Kind::compile || step.environment || !step.output.starts_with(below))
      continue;
    for (const std::string& word : step.command.words) {
      if (word.starts_with('-') || !is_source_name(word)) continue;
      const std::string source = in_folder(step.command.folder, word);
      if (!is_newer_than(source, step.output)) continue;
      Finding note = unchecked(path_within(step.output, "."),
                               "is older than " + path_within(real_path(source), "."), Bearing::doubt);
      note.details = {
          "Build again. If that fails, `accdoctor run --` before the build's command explains it."};
      return note;
    }
  }
  return std::nullopt;
}

void weigh_built_output(Report& report, const Link& link, const Build& build, const BuildTarget& target,
                        Checker& checker) {
  const auto is_newer = [&](const std::string& path) { return is_newer_than(path, link.output); };
  // Meson does not link again for a shared library whose symbols are the same.
  const auto changed = find_if(link.inputs, [&](const Input& input) {
    return input.argument && !input.file->is_linked() && is_newer(input.file->path);
  });
  const Binary* output = checker.workspace.files.try_open_any(link.output);
  if (output == nullptr || changed != link.inputs.end() || target.has_new_command) {
    if (has_fault(report)) return;
    report.complete = false;
    std::string why = "was made by another command than the build has now";
    if (changed != link.inputs.end()) why = "is older than " + changed->file->path;
    if (output == nullptr) why = "is not linked, though its inputs are built";
    Finding& note = report.findings.emplace_back(unchecked(link.output, why, Bearing::doubt));
    note.details = {"If its link fails, `accdoctor run --` before the build's command explains that."};
    if (build.is_cut_short && target.has_new_command)
      note.details = {
          "Its link failed when it was recorded. `accdoctor fix` on this directory tries it again."};
    return;
  }
  const bool fails = contains(report.findings, Stage::link, &Finding::fails_at);
  if (!fails && first_doubt(report) == nullptr && !target.is_made_anew) {
    report.witness = Witness::linker;
    return;
  }
  // The linker has not seen a library that has changed since.
  const bool has_news = any_of(link.inputs, [&](const Input& input) { return is_newer(input.file->path); }) ||
                        is_newer(in_folder(build.root, "build.ninja"));
  if (fails && !target.is_made_anew && (has_news || !link.missing_libraries.empty())) return;
  if (target.is_made_anew) report.findings.clear();
  weigh_success(report, output->is_linked()
                            ? diagnose(resolve_finished_file(*output, {}, checker.workspace), checker.ignores)
                            : Report{});
  if (!has_fault(report)) report.link_commands.clear();
}

}  // namespace accdoctor
