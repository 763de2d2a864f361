
#include "fix/trial.h"
#include "report/json.h"
#include "subcommands.h"
#include "support/lists.h"
#include "support/system.h"
#include "toolchain/gpu_targets.h"

namespace accdoctor {
namespace {

Words files_of(const Command& command) {
  Words files;
  for (const Argument& argument : command.arguments) append(files, argument.values);
  return files;
}

/// Has the trial try its output, and the recipe with its flags, on the GPU.
void add_probe(const FixOptions& options, TrialSettings& settings) {
  ProbeRequest request = options.run.request(options.seconds);
  request.job.files.ignored = options.link.ignored;
  if (settings.targets.gpus.empty()) {
    const GpuTargets here = find_local_targets(request);
    settings.targets = {here.gpus, settings.targets.driver ? settings.targets.driver : here.driver};
  }
  settings.targets.wants_gpu = true;
  RecipeRequest recipe = options.run.recipe();
  recipe.gpus = settings.targets.gpus;
  recipe.only_what_it_uses = true;
  settings.confirm = [request, recipe](const LinkSteps& steps, const std::string& written) mutable {
    recipe.link = steps;
    request.recipe = recipe;
    request.job.files.paths = {steps.link.output()};
    request.job.files.stand_in = written;
    return confirm_on_gpu(request);
  };
}

}  // namespace

int run_fix(const FixOptions& options, const OutputOptions& output) {
  const LinkOptions& link = options.link;
  if (!link.has_command) throw InputError("", "nothing to fix: give -- LINK COMMAND");
  link.validate();
  const Command command = link.parse();
  FileStore store;
  if (!output.file.empty() && is_same_file(output.file, command.output()))
    throw InputError(output.file, "is the output of the link; name another file for the report");
  require_report_file(output, files_of(command), store);
  DriverQueries queries(true);
  TrialSettings settings{.apply = options.apply,
                         .limit = std::chrono::seconds(options.seconds),
                         .compile_database = options.compile_database,
                         .probe = find_probe_program(),
                         .ignored = link.ignored,
                         .search_folders = link.search_folders,
                         .targets = parse_gpu_targets(link.gpu.gpus, link.gpu.driver, queries),
                         .announce = announcer()};
  if (options.probe) add_probe(options, settings);
  const Trial trial = try_repair(command, settings);
  deliver(output.json() ? to_json(trial) : to_text(trial, output.style()), output, store);
  if (trial.probe) return exit_status(trial.probe->verdict());
  return trial.verified ? kNothingFound : kFindings;
}

}  // namespace accdoctor
