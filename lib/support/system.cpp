#include "support/system.h"

#include <algorithm>
#include <array>
#include <filesystem>

#include <llvm/Support/CommandLine.h>
#include <llvm/Support/Error.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/FileUtilities.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Process.h>
#include <llvm/Support/Program.h>
#include <unistd.h>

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

std::string real_path(std::string_view path) {
  std::error_code error;
  const fs::path resolved = fs::weakly_canonical(fs::absolute(path, error), error);
  return error ? std::string(path) : resolved.string();
}

bool is_same_file(std::string_view one, std::string_view other) { return real_path(one) == real_path(other); }

bool is_file(std::string_view path) { return llvm::sys::fs::is_regular_file(path); }

bool is_folder(std::string_view path) { return llvm::sys::fs::is_directory(path); }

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

std::optional<std::string> capture_output(const Words& command, std::string_view hidden_variables) {
  constexpr unsigned kSecondsAllowed = 10;
  llvm::SmallString<128> log;
  if (llvm::sys::fs::createTemporaryFile("accdoctor", "txt", log)) return std::nullopt;
  const llvm::FileRemover remover(log);

  std::vector<llvm::StringRef> environment{"LC_ALL=C"};
  for (char* const* entry = environ; *entry != nullptr; ++entry) {
    const llvm::StringRef name = llvm::StringRef(*entry).split('=').first;
    if (name != "LC_ALL" && !matches(hidden_variables, name)) environment.emplace_back(*entry);
  }
  const std::vector<llvm::StringRef> words(command.begin(), command.end());
  const std::array<std::optional<llvm::StringRef>, 3> streams{"", log.str(), log.str()};
  if (llvm::sys::ExecuteAndWait(words.front(), words, environment, streams, kSecondsAllowed) != 0) {
    return std::nullopt;
  }
  const auto output = llvm::MemoryBuffer::getFile(log);
  if (!output) return std::nullopt;
  return (*output)->getBuffer().str();
}

std::string read_file(const std::string& path) {
  const auto file = llvm::MemoryBuffer::getFileOrSTDIN(path);
  if (!file) throw InputError(path, file.getError().message());
  return (*file)->getBuffer().str();
}

Words expand_response_files(const Words& words) {
  Words expanded;
  for (const std::string& word : words) {
    if (!word.starts_with('@')) {
      expanded.push_back(word);
      continue;
    }
    const std::string path = word.substr(1);
    if (!is_file(path)) throw InputError(path, "no such response file");
    llvm::BumpPtrAllocator memory;
    llvm::SmallVector<const char*> contents{word.c_str()};
    llvm::cl::ExpansionContext context(memory, llvm::cl::TokenizeGNUCommandLine);
    if (llvm::Error error = context.expandResponseFiles(contents)) {
      throw InputError(path, llvm::toString(std::move(error)));
    }
    expanded.insert(expanded.end(), contents.begin(), contents.end());
  }
  return expanded;
}

}  // namespace accdoctor
