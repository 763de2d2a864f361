#include "support/system.h"

#include <filesystem>
#include <fstream>

#include <llvm/BinaryFormat/Magic.h>
#include <llvm/Support/Error.h>
#include <llvm/Support/FileSystem.h>
#include <sys/utsname.h>

#include "support/error.h"

namespace accdoctor {

namespace fs = std::filesystem;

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
  const fs::path resolved = fs::weakly_canonical(fs::absolute(located(path), error), error);
  return error ? std::string(path) : resolved.string();
}

std::string path_within(std::string_view path, std::string_view folder) {
  const fs::path whole = real_path(path);
  const fs::path part = whole.lexically_relative(real_path(folder));
  return part.empty() || *part.begin() == ".." ? whole : part;
}

bool is_same_file(std::string_view one, std::string_view other) { return real_path(one) == real_path(other); }

bool is_file(std::string_view path) { return llvm::sys::fs::is_regular_file(located(path)); }

bool is_newer_than(std::string_view path, std::string_view other) {
  llvm::sys::fs::file_status one;
  llvm::sys::fs::file_status two;
  return !llvm::sys::fs::status(located(path), one) && !llvm::sys::fs::status(located(other), two) &&
         one.getLastModificationTime() > two.getLastModificationTime();
}

bool has_binary_magic(std::string_view path) {
  llvm::file_magic magic;
  // LLVM takes any JSON for one of Apple's text stubs.
  return is_file(path) && !llvm::identify_magic(located(path), magic) && magic != llvm::file_magic::unknown &&
         magic != llvm::file_magic::tapi_file;
}

bool is_folder(std::string_view path) { return llvm::sys::fs::is_directory(located(path)); }

bool exists(std::string_view path) { return llvm::sys::fs::exists(located(path)); }

bool is_irregular(std::string_view path) { return exists(path) && !is_file(path); }

Words list_folder(std::string_view folder, std::string_view patterns) {
  Words paths;
  std::error_code error;
  for (fs::directory_iterator entry(located(folder), error), end; !error && entry != end;
       entry.increment(error)) {
    const std::string name = entry->path().filename();
    if (matches(patterns, name)) paths.push_back(in_folder(folder, name));
  }
  std::ranges::sort(paths);
  return paths;
}

Words list_tree(std::string_view folder, std::string_view patterns) {
  Words paths;
  std::error_code error;
  const std::string top = located(folder);
  for (fs::recursive_directory_iterator entry(top, error), end; !error && entry != end;
       entry.increment(error)) {
    if (matches(patterns, entry->path().filename().string()))
      paths.push_back(std::string(folder) + entry->path().string().substr(top.size()));
  }
  return paths;
}

std::optional<std::string> find_program(const std::string& name) {
  const Words folders =
      name.find('/') == std::string::npos ? split(environment_variable("PATH"), ':') : Words{""};
  for (const std::string& folder : folders) {
    if (std::string path = in_folder(folder, name); llvm::sys::fs::can_execute(located(path))) return path;
  }
  return std::nullopt;
}

void write_file(const std::string& path, std::string_view bytes) {
  std::ofstream stream(located(path), std::ios::binary);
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
