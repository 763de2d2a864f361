#include "formats/archive/zip.h"

#include <clocale>
#include <fstream>

#include <archive.h>
#include <archive_entry.h>
#include <llvm/ADT/ScopeExit.h>
#include <llvm/Support/FileSystem.h>

#include "formats/crash_guard.h"
#include "support/error.h"
#include "support/process.h"
#include "support/system.h"

namespace accdoctor {
namespace {

/// One pass over the members.
class ZipReader {
 public:
  explicit ZipReader(const std::string& path) : path_(path), zip_(archive_read_new(), archive_read_free) {
    if (!is_file(path))
      throw InputError(path, exists(path) ? "not a regular file" : "No such file or directory");
    archive_read_support_format_zip_seekable(zip_.get());
    if (archive_read_open_filename(zip_.get(), located(path).c_str(), kPiece) != ARCHIVE_OK)
      throw InputError(path, "not a zip file, or one that is cut short or cannot be read");
  }

  /// Calls `take` with each member's name and size, while that member is the current one.
  void for_each(const std::function<void(const std::string&, uint64_t)>& take) {
    constexpr size_t kMostMembers = 200000;
    for (size_t count = 0; count <= kMostMembers; ++count) {
      archive_entry* entry = nullptr;
      const int status = archive_read_next_header(zip_.get(), &entry);
      if (status == ARCHIVE_EOF) return;
      require(status >= ARCHIVE_WARN);
      if (archive_entry_is_encrypted(entry) != 0) throw InputError(path_, "is encrypted");
      const char* name = archive_entry_pathname(entry);
      if (name == nullptr) throw InputError(path_, "has a member whose name cannot be read");
      take(name, archive_entry_size(entry));
    }
    throw InputError(path_, "has more than the limit of 200,000 members");
  }

  void write_member(const std::string& target, uint64_t size) {
    llvm::sys::fs::create_directories(folder_of(target)).clear();
    std::ofstream stream(target, std::ios::binary);
    for (la_ssize_t count = 1; count != 0 && stream; size -= count) {
      throw_if_interrupted();
      count = archive_read_data(zip_.get(), piece_.data(), piece_.size());
      require(count >= 0 && std::cmp_less_equal(count, size) && (count != 0 || size == 0));
      stream.write(piece_.data(), count);
    }
    if (!stream.flush())
      throw InputError(path_, "cannot be unpacked (see TMPDIR): " + std::generic_category().message(errno));
  }

 private:
  static constexpr size_t kPiece = size_t{1} << 16;

  void require(bool is_sound) const {
    if (!is_sound) throw InputError(path_, "a damaged zip file");
  }

  const std::string& path_;
  std::unique_ptr<archive, int (*)(archive*)> zip_;
  std::vector<char> piece_ = std::vector<char>(kPiece);
};

}  // namespace

void unpack_zip(const std::string& path, const std::string& folder, const MemberPlace& place_of) {
  // libarchive gives names in the thread's character set, and none that it lacks.
  static const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  const auto restorer = llvm::make_scope_exit([before = uselocale(utf8)] { uselocale(before); });
  const CrashGuard guard;
  // The first pass writes nothing, so a refusal is quick.
  for (const bool writes : {false, true}) {
    ZipReader reader(path);
    uint64_t left = uint64_t{8} << 30;
    reader.for_each([&](const std::string& name, uint64_t size) {
      const std::string place = place_of(name);
      if (place.starts_with('/') || contains(split(place, '/'), ".."))
        throw InputError(path, "has the member " + name + ", which leads out of its directory");
      if (place.empty()) return;
      if (size > left) throw InputError(path, "unpacks to more than the limit of 8 GiB");
      left -= size;
      // A member of LZMA may ask for a dictionary of 4 GiB.
      if (writes && !survives([&] { reader.write_member(in_folder(folder, place), size); }))
        throw InputError(path, "a damaged zip file");
    });
  }
}

}  // namespace accdoctor
