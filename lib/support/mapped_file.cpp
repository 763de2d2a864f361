#include "support/mapped_file.h"

#include <atomic>
#include <csignal>
#include <mutex>

#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MemoryBuffer.h>
#include <sys/mman.h>
#include <unistd.h>

#include "support/error.h"
#include "support/file_view.h"
#include "support/system.h"
#include "support/write_guard.h"

namespace accdoctor {
namespace {

std::atomic<const char*> lost_byte = nullptr;
std::atomic<size_t> page_size = 0;

extern "C" void supply_zeros(int signal, siginfo_t* fault, void* /*context*/) {
  char* address = static_cast<char*>(fault->si_addr);
  char* page = address - (reinterpret_cast<uintptr_t>(address) % page_size);
  if (fault->si_code == BUS_ADRERR &&
      mmap(page, page_size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != MAP_FAILED) {
    lost_byte = address;
  } else {
    static_cast<void>(std::signal(signal, SIG_DFL));
    static_cast<void>(std::raise(signal));
  }
}

struct Mappings {
  Mappings() {
    page_size = getpagesize();
    struct sigaction action{};
    action.sa_sigaction = supply_zeros;
    action.sa_flags = SA_SIGINFO;
    sigaction(SIGBUS, &action, nullptr);
  }

  [[nodiscard]] const MappedFile* holder_of(const char* byte) const {
    const auto entry = by_end.upper_bound(byte);
    return entry == by_end.end() || std::less()(byte, entry->second->bytes().data()) ? nullptr
                                                                                     : entry->second;
  }

  void note_loss() {
    if (const MappedFile* file = shrunk.empty() ? holder_of(lost_byte) : nullptr) shrunk = file->path();
  }

  std::mutex mutex;
  std::map<const char*, const MappedFile*> by_end;
  std::string shrunk;
};

Mappings& mappings() {
  static Mappings all;
  return all;
}

const MappedFile* mapped_holder_of(std::string_view bytes) {
  const std::scoped_lock lock(mappings().mutex);
  return bytes.empty() ? nullptr : mappings().holder_of(&bytes.front());
}

}  // namespace

MappedFile::MappedFile(std::string path) : path_(std::move(path)) {
  const FileStatus status = status_of(path_);
  if (status.error != 0) throw InputError(path_, std::generic_category().message(status.error));
  if (status.is_folder()) throw InputError(path_, "a directory; name the files in it");
  if (!status.is_file()) throw InputError(path_, "not a regular file");
  protect_read_file({status.st_dev, status.st_ino});
  if (status.st_size == 0) throw InputError(path_, "the file is empty");
  auto buffer =
      llvm::MemoryBuffer::getFile(located(path_), /*IsText=*/false, /*RequiresNullTerminator=*/false);
  if (!buffer) throw InputError(path_, buffer.getError().message());
  buffer_ = std::move(*buffer);
  // LLVM copies a small file.
  if (buffer_->getBufferKind() != llvm::MemoryBuffer::MemoryBuffer_MMap) return;
  const std::scoped_lock lock(mappings().mutex);
  mappings().by_end[buffer_->getBufferEnd()] = this;
}

MappedFile::~MappedFile() {
  const std::scoped_lock lock(mappings().mutex);
  mappings().note_loss();
  mappings().by_end.erase(buffer_->getBufferEnd());
}

std::string_view MappedFile::bytes() const { return buffer_->getBuffer(); }

void require_whole_files() {
  const std::scoped_lock lock(mappings().mutex);
  mappings().note_loss();
  if (lost_byte != nullptr)
    throw InputError(mappings().shrunk, "the file shrank while it was read; is something still writing it?");
}

void release_pages(std::string_view bytes) {
  // With each page that is touched, Linux maps its neighbours.
  constexpr size_t kAround = size_t{1} << 16;
  const MappedFile* file = mapped_holder_of(bytes);
  if (file == nullptr) return;
  const std::string_view all = file->bytes();
  const size_t offset = bytes.data() - all.data();
  const size_t start = std::max(offset / kAround * kAround, kAround) - kAround;
  const std::string_view part = all.substr(start, offset - start + bytes.size() + kAround);
  madvise(const_cast<char*>(part.data()), part.size(), MADV_DONTNEED);
}

void release_inner_pages(std::string_view bytes) {
  void* start = const_cast<char*>(bytes.data());
  size_t size = bytes.size();
  if (mapped_holder_of(bytes) != nullptr && std::align(page_size, page_size, start, size) != nullptr)
    madvise(start, size / page_size * page_size, MADV_DONTNEED);
}

}  // namespace accdoctor
