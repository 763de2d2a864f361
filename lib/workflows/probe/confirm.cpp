#include "workflows/probe/confirm.h"

#include "support/error.h"
#include "workflows/probe/steps.h"

namespace accdoctor {
namespace {

ProbeReport run_anywhere(const ProbeRequest& request) {
  return request.launcher.command.empty() ? run_job(request.job)
                                          : run_on_nodes(request.job, request.launcher);
}

void put_before(ProbeReport& report, const ProbeReport& earlier) {
  report.checks.insert(report.checks.begin(), earlier.checks.begin(), earlier.checks.end());
  report.runs.insert(report.runs.begin(), earlier.runs.begin(), earlier.runs.end());
  append(report.notes, earlier.notes);
  for (const Finding& finding : earlier.findings) report.add(finding);
}

/// Nothing where the recipe is only a part of the request, and has nothing to add.
std::optional<RecipePlan> plan_or_skip(const ProbeRequest& request, const RecipeRequest& recipe,
                                       ProbeReport& report) {
  const bool is_optional = recipe.only_what_it_uses && request.build_only.empty() && request.job.has_files();
  try {
    DriverQueries queries;
    return plan_recipe(recipe, queries);
  } catch (const InputError& error) {
    if (!is_optional) throw;
    report.add("build", Status::skipped, "the sample program", error.what());
    return std::nullopt;
  }
}

}  // namespace

GpuTargets find_local_targets(const ProbeRequest& request) {
  if (!request.launcher.command.empty()) return {};
  Children children(request.job.settings);
  ProbeReport report;
  find_gpus(children, report);
  return targets_of(report.devices);
}

ProbeReport confirm_on_gpu(ProbeRequest request) {
  if (!request.recipe) return run_anywhere(request);
  validate(request.job);
  RecipeRequest& recipe = *request.recipe;
  if (recipe.gpus.empty()) recipe.gpus = find_local_targets(request).gpus;
  ProbeReport built;
  const std::optional<RecipePlan> plan = plan_or_skip(request, recipe, built);
  if (plan && !request.build_only.empty()) {
    require_free_folder(request.build_only);
    skip_recipe(build_recipe(recipe, *plan, request.build_only, request.job.settings, built),
                "left for --run", built);
    built.success = "The sample program is built, not run. On a GPU node: " +
                    shell_join({"accdoctor", "probe", "--run", request.build_only});
    return built;
  }
  // Other nodes do not see this one's TMPDIR.
  const TemporaryFolder folder(request.launcher.command.empty() ? "" : ".");
  if (plan && !build_recipe(recipe, *plan, folder.path(), request.job.settings, built).built.empty())
    request.job.recipe = folder.path();
  if (request.job.recipe.empty() && !request.job.has_files()) return built;
  ProbeReport report = run_anywhere(request);
  put_before(report, built);
  return report;
}

}  // namespace accdoctor
