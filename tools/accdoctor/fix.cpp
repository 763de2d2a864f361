#include <llvm/Support/FileSystem.h>
#include <unistd.h>

#include "fix/trial.h"
#include "report/json.h"
#include "subcommands.h"
#include "support/system.h"
#include "toolchain/gpu_targets.h"

namespace accdoctor {
namespace {

std::string find_probe() {
  const std::string path =
      in_folder(folder_of(llvm::sys::fs::getMainExecutable("accdoctor", nullptr)), "accdoctor-probe");
  return is_file(path) ? path : "";
}

/// The report is written last, when a refusal would come too late.
void require_report_file(const Command& command, const OutputOptions& output, FileStore& store) {
  if (output.file.empty()) return;
  if (is_same_file(output.file, command.output()))
    throw InputError(output.file, "is the output of the link; name another file for the report");
  for (const Argument& argument : command.arguments) {
    for (const std::string& value : argument.values) {
      if (is_same_file(value, output.file))
        throw InputError(output.file, "is a file of the link; --output will not replace it with a report");
    }
  }
  require_replaceable(output.file, store);
  if (output.file == "-") return;
  if (is_irregular(output.file) ? is_folder(output.file)
                                : !llvm::sys::fs::can_write(folder_of(real_path(output.file))))
    throw InputError(output.file, "cannot be written");
}

}  // namespace

int run_fix(const FixOptions& options, const OutputOptions& output) {
  const LinkOptions& link = options.link;
  if (!link.has_command) throw InputError("", "nothing to fix: give -- LINK COMMAND");
  link.validate();
  const Command command = link.parse();
  FileStore store;
  require_report_file(command, output, store);
  DriverQueries queries(true);
  TrialSettings settings{.apply = options.apply,
                         .limit = std::chrono::seconds(options.seconds),
                         .compile_database = options.compile_database,
                         .probe = find_probe(),
                         .ignored = link.ignored,
                         .search_folders = link.search_folders,
                         .targets = parse_gpu_targets(link.gpu.gpus, link.gpu.driver, queries)};
  if (isatty(STDERR_FILENO) != 0)
    settings.announce = [](const PlacedCommand& next) {
      print_aside("running " + printable(file_name(next.words.front())) + "\n");
    };
  const Trial trial = try_repair(command, settings);
  deliver(output.json() ? to_json(trial) : to_text(trial, output.style()), output, store);
  return trial.verified ? kNothingFound : kFindings;
}

}  // namespace accdoctor
