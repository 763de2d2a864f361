#include <llvm/ADT/StringExtras.h>

#include "builds/ninja/ninja.h"
#include "support/folders.h"
#include "support/reading.h"
#include "support/system.h"

namespace accdoctor {

// The log has only a hash of each command, which differs between releases. So ninja compares them itself: in
// a dry run of a manifest in a scratch folder, which has those commands and no inputs.
Words outputs_with_new_commands(const std::string& ninja, const std::string& root,
                                const std::map<std::string, std::string>& commands) {
  const std::string path = in_folder(root, ".ninja_log");
  if (commands.empty() || !is_file(path)) return {};
  const Words lines = split(read_file(path), '\n');
  std::map<std::string, std::string> hashes;
  for (const std::string& line : lines) {
    // The start, the end, the output's time, its name, the hash.
    const Words fields = split(line, '\t');
    if (fields.size() == 5 && commands.contains(fields[3])) hashes[fields[3]] = fields[4];
  }
  if (hashes.empty()) return {};
  const TemporaryFolder scratch;
  std::string log = lines.front() + "\n";
  std::string manifest;
  Words outputs;
  for (const auto& [output, hash] : hashes) {
    const std::string name = std::to_string(outputs.size());
    outputs.push_back(output);
    write_file(in_folder(scratch.path(), name), "");
    log += fmt::format("0\t0\t1\t{}\t{}\n", name, hash);
    manifest += fmt::format("rule r{0}\n  description = {0}\n  command = {1}\nbuild {0}: r{0}\n", name,
                            replaced(replaced(commands.at(output), "$", "$$"), "\n", " "));
  }
  write_file(in_folder(scratch.path(), ".ninja_log"), log);
  write_file(in_folder(scratch.path(), "build.ninja"), manifest);
  const Run run = run_command({scratch.path(), {ninja, "-n"}},
                              {.limit = std::chrono::seconds(60), .variables = {"NINJA_STATUS="}});
  Words changed;
  for (const llvm::StringRef line : llvm::split(run.output, '\n')) {
    size_t index = 0;
    if (!line.getAsInteger(10, index) && index < outputs.size()) changed.push_back(outputs[index]);
  }
  return changed;
}

}  // namespace accdoctor
