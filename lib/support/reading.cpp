#include "support/reading.h"

#include <fcntl.h>
#include <llvm/ADT/ScopeExit.h>
#include <llvm/Support/Errno.h>
#include <llvm/Support/FileSystem.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "support/error.h"
#include "support/file_view.h"
#include "support/system.h"
#include "support/write_guard.h"

namespace accdoctor {
namespace {

std::string read_at_most(const std::string& path, uint64_t most, const std::string& in_words) {
  const auto require_within = [&](uint64_t size) {
    if (size > most) throw InputError(path, "larger than the limit of " + in_words);
  };
  if (const FileStatus status = status_of(path); status.is_file()) require_within(status.st_size);
  std::string text;
  within_memory(path, [&] {
    read_in_pieces(path, [&](std::string_view piece) {
      require_within(text.size() + piece.size());
      text += piece;
    });
  });
  return text;
}

InputError system_failure(const std::string& path) { return {path, std::generic_category().message(errno)}; }

/// `next` fills a buffer from a descriptor that blocks, and returns 0 at the end.
void read_through(const std::string& path, const std::function<size_t(int, std::span<char>)>& next,
                  const std::function<void(std::string_view)>& take) {
  constexpr int kMillisecondsForWriter = 500;
  const bool is_named = path != "-";
  // Opening a pipe would otherwise wait for a writer.
  const int file = is_named ? open(located(path).c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC | O_NOCTTY)
                            : dup(STDIN_FILENO);
  if (file < 0) throw system_failure(path);
  struct stat facts{};
  fstat(file, &facts);
  const int flags = S_ISREG(facts.st_mode) ? 0 : fcntl(file, F_GETFL);
  if ((flags & O_NONBLOCK) != 0) fcntl(file, F_SETFL, flags & ~O_NONBLOCK);
  const auto closer = llvm::make_scope_exit([&] {
    if ((flags & O_NONBLOCK) != 0) fcntl(file, F_SETFL, flags);
    close(file);
  });
  protect_read_file({facts.st_dev, facts.st_ino});
  if (S_ISDIR(facts.st_mode)) throw InputError(path, "a directory, not a text file");
  if (is_named && (S_ISCHR(facts.st_mode) || S_ISBLK(facts.st_mode)) && isatty(file) == 0)
    throw InputError(path, "a device, not a text file");

  std::vector<char> piece(size_t{1} << 16);
  pollfd waited{file, POLLIN, 0};
  const bool may_lack_writer = is_named && S_ISFIFO(facts.st_mode);
  if (may_lack_writer) poll(&waited, 1, kMillisecondsForWriter);
  size_t count = next(file, piece);
  if (count == 0 && may_lack_writer) throw InputError(path, "a pipe that nothing writes to");
  for (; count != 0; count = next(file, piece)) take({piece.data(), count});
}

}  // namespace

void read_in_pieces(const std::string& path, const std::function<void(std::string_view)>& take) {
  const auto next = [&](int file, std::span<char> piece) {
    const ssize_t count = llvm::sys::RetryAfterSignal(-1, read, file, piece.data(), piece.size());
    if (count < 0) throw system_failure(path);
    return static_cast<size_t>(count);
  };
  read_through(path, next, take);
}

void unpack_in_pieces(const std::string& path, const std::function<void(std::string_view)>& take) {
  std::unique_ptr<gzFile_s, decltype(&gzclose)> packed(nullptr, gzclose);
  const auto next = [&](int file, std::span<char> piece) {
    // zlib reads a file that is not packed as it stands.
    if (!packed) packed.reset(gzdopen(fcntl(file, F_DUPFD_CLOEXEC, 0), "rb"));
    const int count = gzread(packed.get(), piece.data(), piece.size());
    int error = Z_ERRNO;
    gzerror(packed.get(), &error);
    if (error == Z_ERRNO) throw system_failure(path);
    if (error != Z_OK) throw InputError(path, "a gzip file that is damaged or cut short");
    return static_cast<size_t>(count);
  };
  read_through(path, next, take);
}

std::string read_file(const std::string& path) { return read_at_most(path, uint64_t{1} << 30, "1 GiB"); }

std::string read_text_file(const std::string& path) {
  return read_at_most(path, uint64_t{16} << 20, "16 MiB");
}

std::string read_build_file(const std::string& path) {
  return read_at_most(path, uint64_t{4} << 20, "4 MiB");
}

void within_memory(const std::string& path, const std::function<void()>& read) {
  try {
    read();
  } catch (const std::bad_alloc&) {
    throw InputError(path, "too large for the memory that is left");
  }
}

std::string read_source(const std::string& path) {
  try {
    return is_file(path) ? read_text_file(path) : "";
  } catch (const InputError&) {
    return "";
  }
}

}  // namespace accdoctor
