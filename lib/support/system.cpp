#include "support/system.h"

#include <algorithm>
#include <filesystem>
#include <fstream>

#include <llvm/BinaryFormat/Magic.h>
#include <llvm/Support/Error.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Process.h>
#include <llvm/Support/Program.h>
#include <sys/utsname.h>

#include "support/error.h"

namespace accdoctor {

namespace fs = std::filesystem;

std::string environment_variable(const char* name) { return llvm::sys::Process::GetEnv(name).value_or(""); }

std::string file_name(std::string_view path) { return fs::path(path).filename(); }

std::string folder_of(std::string_view path) {
  const fs::path folder = fs::path(path).parent_path();
  return folder.empty() ? "." : folder;
}

std::string in_folder(std::string_view folder, std::string_view name) { return fs::path(folder) / name; }

std::string absolute_path(std::string_view path) {
  return in_folder(real_path(folder_of(path)), file_name(path));
}

std::string real_path(std::string_view path) {
  std::error_code error;
  const fs::path resolved = fs::weakly_canonical(fs::absolute(path, error), error);
  return error ? std::string(path) : resolved.string();
}

std::string path_within(std::string_view path, std::string_view folder) {
  const fs::path whole = real_path(path);
  const fs::path part = whole.lexically_relative(real_path(folder));
  return part.empty() || *part.begin() == ".." ? whole : part;
}

bool is_same_file(std::string_view one, std::string_view other) { return real_path(one) == real_path(other); }

bool is_file(std::string_view path) { return llvm::sys::fs::is_regular_file(path); }

bool is_newer_than(std::string_view path, std::string_view other) {
  llvm::sys::fs::file_status one;
  llvm::sys::fs::file_status two;
  return !llvm::sys::fs::status(path, one) && !llvm::sys::fs::status(other, two) &&
         one.getLastModificationTime() > two.getLastModificationTime();
}

bool has_binary_magic(std::string_view path) {
  llvm::file_magic magic;
  // LLVM takes any JSON for one of Apple's text stubs.
  return is_file(path) && !llvm::identify_magic(path, magic) && magic != llvm::file_magic::unknown &&
         magic != llvm::file_magic::tapi_file;
}

bool is_folder(std::string_view path) { return llvm::sys::fs::is_directory(path); }

bool is_irregular(std::string_view path) { return llvm::sys::fs::exists(path) && !is_file(path); }

Words list_folder(std::string_view folder, std::string_view patterns) {
  Words paths;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error)) {
    if (matches(patterns, entry->path().filename().string())) paths.push_back(entry->path());
  }
  std::ranges::sort(paths);
  return paths;
}

std::optional<std::string> find_program(const std::string& name) {
  if (name.empty()) return std::nullopt;
  const llvm::ErrorOr<std::string> path = llvm::sys::findProgramByName(name);
  if (!path || !llvm::sys::fs::can_execute(*path)) return std::nullopt;
  return *path;
}

void write_file(const std::string& path, std::string_view bytes) {
  std::ofstream stream(path, std::ios::binary);
  stream << bytes << std::flush;
  if (!stream) throw InputError(path, "cannot be written: " + std::generic_category().message(errno));
}

std::string host_name() {
  utsname system{};
  uname(&system);
  return system.nodename;
}

std::string own_path() { return llvm::sys::fs::getMainExecutable("accdoctor", nullptr); }

}  // namespace accdoctor
