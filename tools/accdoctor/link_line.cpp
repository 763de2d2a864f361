#include "line/link_line.h"

#include "report/build_files.h"
#include "report/json.h"
#include "subcommands.h"
#include "support/system.h"

namespace accdoctor {
namespace {

std::string render(const LinkLine& line, const std::string& format) {
  if (format == "json") return to_json(line);
  if (format == "make") return to_make(line.steps);
  return format == "cmake" ? to_cmake(line.steps) : to_shell(line.steps);
}

}  // namespace

int run_link_line(const LineOptions& options, const OutputOptions& output) {
  require_search_folders(options.search_folders);
  if (!options.printed_file.empty() && is_same_file(options.printed_file, output.file))
    throw InputError(output.file, "is an input; --output will not replace it");
  Workspace workspace(!options.no_exec);
  workspace.search_folders = options.search_folders;
  // CMake links CUDA objects with the host's driver.
  const LinkLine line = make_link_line({options.paths,
                                        {options.driver, options.nvhpc_folder, output.format == "cmake"},
                                        options.shared,
                                        options.output,
                                        options.printed_file},
                                       workspace);
  deliver(render(line, output.format), output, workspace.files);
  // Standard output stays fit for a shell.
  if (!output.json()) print_aside(without_runner_commands(to_text(line, output.style())));
  return has_fault(line.report) ? kFindings : kNothingFound;
}

}  // namespace accdoctor
