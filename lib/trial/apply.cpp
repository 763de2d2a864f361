#include <filesystem>

#include <llvm/ADT/ScopeExit.h>
#include <llvm/ADT/Twine.h>
#include <llvm/BinaryFormat/Magic.h>

#include "support/error.h"
#include "support/system.h"
#include "support/write_guard.h"
#include "trial/aside.h"

namespace accdoctor {

void require_harmless(const Command& command, const std::string& scratch) {
  Words written = put_aside(command, command.output(), scratch).side_files;
  written.push_back(command.output());
  for (const std::string& path : written) {
    if (!is_file(path)) continue;
    std::string what = why_precious(path);
    // An old output is read where a library needs it.
    llvm::file_magic magic;
    const bool is_old_output =
        path == command.output() && !llvm::identify_magic(llvm::Twine(located(path)), magic) &&
        (magic == llvm::file_magic::elf_shared_object || magic == llvm::file_magic::elf_executable);
    if (was_read(path) && !is_old_output) what = "an input";
    if (!what.empty()) throw InputError(path, "is " + what + ", and the command would write over it");
  }
}

bool run_for_real(const Command& command, const StandIns& stand_ins, Scratch& scratch) {
  namespace fs = std::filesystem;
  const std::string output = command.output();
  const Words words = within_system_limit(with_stand_ins(command, stand_ins), scratch.new_path("link.rsp"));
  if (is_irregular(output)) return scratch.run({.words = words}, "").succeeded();

  const TemporaryFolder beside(folder_of(output));
  const std::string old = in_folder(beside.path(), "old");
  std::error_code error;
  fs::rename(output, old, error);
  if (error && error != std::errc::no_such_file_or_directory)
    throw InputError(output, "cannot be replaced: " + error.message());
  auto restore = llvm::make_scope_exit([&] {
    fs::remove(output, error);
    fs::rename(old, output, error);
  });
  if (!scratch.run({.words = words}, "").succeeded()) return false;
  restore.release();
  return true;
}

}  // namespace accdoctor
