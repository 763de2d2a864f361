#include "workflows/link_line/link_line.h"

#include "builds/link_files.h"
#include "output/json.h"
#include "subcommands.h"
#include "support/permissions.h"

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
  if (options.no_exec) forbid_programs();
  Workspace workspace;
  workspace.search_folders = options.search_folders;
  // CMake links CUDA objects with the host's driver.
  const LinkLine line = make_link_line({options.paths,
                                        {options.driver, options.nvhpc_folder, output.format == "cmake"},
                                        options.shared,
                                        options.output,
                                        options.printed_file},
                                       workspace);
  deliver(render(line, output.format), output);
  // Standard output stays fit for a shell.
  if (!output.json()) print_aside(without_runner_commands(to_text(line, output.style())));
  return has_fault(line.report) ? kFindings : kNothingFound;
}

}  // namespace accdoctor
