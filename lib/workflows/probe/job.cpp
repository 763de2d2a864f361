#include "workflows/probe/job.h"

#include "support/error.h"
#include "support/system.h"
#include "workflows/probe/steps.h"

namespace accdoctor {
namespace {

void prepare(FileStore& store, const FilesRequest& files) {
  if (!files.stand_in.empty()) store.substitute(files.paths.front(), files.stand_in);
}

}  // namespace

void validate(const Job& job) {
  FileStore store;
  prepare(store, job.files);
  validate(job.files, store);
  if (!job.recipe.empty()) require_built_recipe(job.recipe);
  const std::string& cupti = job.settings.cupti;
  if (!cupti.empty() && cupti != "none" && !is_file(cupti))
    throw InputError(cupti, "--cupti needs the file libcupti.so, or none");
}

ProbeReport run_job(const Job& job) {
  validate(job);
  Children children(job.settings);
  if (!job.has_files() && job.recipe.empty()) return probe_machine(children);
  ProbeReport report;
  find_gpus(children, report);
  if (job.has_files()) {
    Workspace workspace;
    prepare(workspace.files, job.files);
    probe_files(job.files, children, workspace, report);
  }
  if (!job.recipe.empty()) {
    run_recipe(job.recipe, children, report);
    const bool has_run_users = !job.files.entry.empty();
    report.success = (has_run_users ? report.success + " " : "") + "The sample program is right on the GPU.";
  }
  return report;
}

}  // namespace accdoctor
