#include "support/response_files.h"

#include <llvm/Support/CommandLine.h>
#include <llvm/Support/VirtualFileSystem.h>

#include "support/error.h"
#include "support/reading.h"
#include "support/system.h"
#include "support/write_guard.h"

namespace accdoctor {
namespace {

/// LLVM sees that a response file names itself, but not that a few of them multiply, or that one is a pipe.
class ResponseFiles : public llvm::vfs::ProxyFileSystem {
 public:
  ResponseFiles() : ProxyFileSystem(llvm::vfs::getRealFileSystem()) {}

  llvm::ErrorOr<std::unique_ptr<llvm::vfs::File>> openFileForRead(const llvm::Twine& path) override {
    constexpr size_t kMostFiles = 1000;
    constexpr uint64_t kMostBytes = uint64_t{32} << 20;
    if (const auto facts = status(path)) {
      protect_read_file(facts->getUniqueID());
      bytes_ += facts->getSize();
      if (!facts->isRegularFile()) refusal = path.str() + " is not a regular file";
    }
    if (++files_ > kMostFiles) refusal = "more than the limit of 1000 response files";
    if (bytes_ > kMostBytes) refusal = "more than the limit of 32 MiB in response files";
    if (!refusal.empty()) return std::make_error_code(std::errc::invalid_argument);
    return ProxyFileSystem::openFileForRead(path);
  }

  std::string refusal;

 private:
  size_t files_ = 0;
  uint64_t bytes_ = 0;
};

}  // namespace

Words expand_linker_words(const Words& words) {
  Words expanded;
  for (const std::string& word : words) {
    const bool names_file =
        word.starts_with('@') && (is_file(word.substr(1)) || is_irregular(word.substr(1)));
    const Words more = names_file ? expand_response_files({word}) : Words{word};
    expanded.insert(expanded.end(), more.begin(), more.end());
  }
  return expanded;
}

Words expand_response_files(const Words& words) {
  Words expanded;
  ResponseFiles files;
  for (const std::string& word : words) {
    if (!word.starts_with('@')) {
      expanded.push_back(word);
      continue;
    }
    const std::string path = word.substr(1);
    if (!is_file(path))
      throw InputError(path, is_irregular(path) ? "not a regular file" : "no such response file");
    llvm::BumpPtrAllocator memory;
    llvm::SmallVector<const char*> contents{word.c_str()};
    llvm::cl::ExpansionContext context(memory, llvm::cl::TokenizeGNUCommandLine);
    if (llvm::Error error =
            context.setCurrentDir(present_context().folder).setVFS(&files).expandResponseFiles(contents)) {
      const std::string cause = llvm::toString(std::move(error));
      throw InputError(path, files.refusal.empty() ? cause : files.refusal);
    }
    if (!contents.empty() && std::string_view(contents.front()).empty() && read_file(path).starts_with('\0'))
      throw InputError(path, "zeros, not a response file");
    expanded.insert(expanded.end(), contents.begin(), contents.end());
  }
  return expanded;
}

}  // namespace accdoctor
