#include "fix/scratch.h"

#include <filesystem>

#include <llvm/Support/FileSystem.h>
#include <unistd.h>

#include "support/error.h"
#include "support/system.h"

namespace accdoctor {

namespace fs = std::filesystem;

Scratch::Scratch(const std::string& output, std::chrono::seconds limit,
                 std::function<void(const PlacedCommand&)> announce)
    : output_(output), limit_(limit), announce_(std::move(announce)) {
  // Its random name serves beside the output too. A device, such as /dev/null, has no place beside it.
  const fs::path beside = is_irregular(output) ? fs::path(folder()) : fs::path(output).parent_path();
  reserved_ = beside / ("." + file_name(folder()));
  int descriptor = -1;
  if (const std::error_code error =
          llvm::sys::fs::openFileForWrite(reserved_, descriptor, llvm::sys::fs::CD_CreateNew)) {
    throw InputError(output, "its folder cannot be written: " + error.message());
  }
  close(descriptor);
  constexpr size_t kLongestTail = 100;
  const std::string name = file_name(output);
  trial_output_ = reserved_ + "." + name.substr(name.size() - std::min(name.size(), kLongestTail));
}

Scratch::~Scratch() {
  std::error_code ignored;
  for (const std::string& path : list_folder(folder_of(reserved_), file_name(reserved_) + "*"))
    fs::remove_all(path, ignored);
}

std::string Scratch::new_path(const std::string& name) {
  const std::string own_folder = in_folder(folder(), std::to_string(++paths_));
  fs::create_directory(own_folder);
  return in_folder(own_folder, name);
}

Run Scratch::run(const PlacedCommand& command, const std::string& hidden_variables) {
  if (announce_) announce_(command);
  return runs_.emplace_back(
      run_command(command, {limit_, {"TMPDIR=" + folder()}, hidden_variables, folder()}));
}

std::string why_unfinished(const Run& run) {
  return run.command.words.front() + (run.ending == Ending::timed_out
                                          ? " did not finish in time (--timeout)."
                                          : " is not installed here, so the repair could not be tried.");
}

void Scratch::install() {
  throw_if_interrupted();
  if (is_irregular(output_)) return;
  if (const std::error_code error = llvm::sys::fs::rename(trial_output_, output_))
    throw InputError(output_, "cannot be replaced: " + error.message());
}

}  // namespace accdoctor
