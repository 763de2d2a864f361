#pragma once

#include <deque>
#include <unordered_set>

#include "formats/binary.h"
#include "support/mapped_file.h"

namespace accdoctor {

/// Maps and parses each file once, and owns the memory that every Binary points into.
class FileStore {
 public:
  FileStore() = default;
  /// For one of many links, on a thread and in a folder of its own. Its libraries are the lender's, so that
  /// each is read once for all. The lender may do nothing else meanwhile.
  explicit FileStore(FileStore* lender);
  FileStore(const FileStore&) = delete;
  FileStore& operator=(const FileStore&) = delete;

  /// An object, archive, linked file or device image. Throws InputError for anything else.
  const Binary& open(const std::string& path);
  /// The same, and also what only a linker takes: text, which may be a script, and LLVM bitcode.
  const Binary& open_linker_input(const std::string& path);
  /// For a search, where a file that cannot be read is passed over: null in that case.
  const Binary* try_open(const std::string& path);

  /// As `open` and `try_open`, and also Windows files, which the others refuse.
  const Binary& open_any(const std::string& path);
  const Binary* try_open_any(const std::string& path);

  /// Reads the ELF files among these on all cores. An error is left for whoever opens that file.
  void preload(const Words& paths);
  /// Visits the names in an archive's index, with any @VERSION, which takes far less than to open it. False
  /// for any other file. `must_be_whole` refuses one that may lack names, as that of a thin archive or of LTO
  /// objects does.
  bool visit_index(const std::string& path, bool must_be_whole,
                   llvm::function_ref<void(std::string_view)> visit);

  /// For work that needs only the names and paths in linked files.
  void skip_linked_symbols() { skips_linked_symbols_ = true; }

  /// For when some files have been replaced. Nothing that was read may be in use. The substitutes go too.
  void forget_all();

  /// Keeps a file that a link would make, and the names of its symbols.
  const Binary& adopt(Binary file);
  std::string_view intern(std::string text);

  /// From now on `path`, under any name, reads as the file `replacement`. What was read before stays valid.
  void substitute(const std::string& path, const std::string& replacement);
  [[nodiscard]] bool has_substitute(const std::string& path) const;

 private:
  std::string_view map(const std::string& path);
  [[nodiscard]] bool is_borrowed(const std::string& path) const;
  const Binary& lend(const std::string& path);
  void read_archive(Binary& archive);

  std::map<std::string, std::unique_ptr<MappedFile>> buffers_;
  std::map<std::string, Binary> files_;
  std::map<std::string, std::string> substitutes_;  // by real path
  std::vector<std::map<std::string, Binary>::node_type> replaced_;
  std::deque<Binary> adopted_;
  std::deque<std::string> texts_;
  bool skips_linked_symbols_ = false;
  FileStore* lender_ = nullptr;
  /// By where each lies, and by the name that messages give it.
  Memo<std::pair<std::string, std::string>, std::unique_ptr<FileStore>> lent_;
};

}  // namespace accdoctor
