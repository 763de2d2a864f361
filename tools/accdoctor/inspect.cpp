#include "report/json.h"
#include "subcommands.h"
#include "toolchain/gpu_targets.h"

namespace accdoctor {

int run_inspect(const InspectOptions& options, const OutputOptions& output) {
  DriverQueries queries(true);
  const GpuTargets targets = parse_gpu_targets(options.gpu.gpus, options.gpu.driver, queries);
  FileStore store;
  std::vector<Inspection> files;
  files.reserve(options.paths.size());
  for (const std::string& path : options.paths)
    files.push_back(inspect(store.open(path), options.symbols, targets));
  deliver(output.json() ? to_json(files) : to_text(files, output.style()), output, store);
  return kNothingFound;
}

}  // namespace accdoctor
