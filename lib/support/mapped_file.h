#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace llvm {
class MemoryBuffer;
}

namespace accdoctor {

/// The bytes of a regular file. If the file shrinks meanwhile, what it has lost reads as zeros.
class MappedFile {
 public:
  /// Throws InputError for a file that is absent, empty or not regular.
  explicit MappedFile(std::string path);
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile();

  [[nodiscard]] std::string_view bytes() const;
  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  std::string path_;
  std::unique_ptr<llvm::MemoryBuffer> buffer_;
};

/// Throws InputError if such zeros were read, since no result can then be trusted.
void require_whole_files();

/// Takes a part of a mapped file out of this process's memory. It stays readable. Other bytes are left alone.
void release_pages(std::string_view bytes);
/// The same without the pages around it, which are still in use.
void release_inner_pages(std::string_view bytes);

}  // namespace accdoctor
