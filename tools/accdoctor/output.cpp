#include "output.h"

#include <cerrno>
#include <chrono>
#include <cstdio>
#include <system_error>
#include <utility>

#include <fmt/format.h>
#include <llvm/Support/Error.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/raw_ostream.h>
#include <unistd.h>

#include "support/error.h"
#include "support/lists.h"
#include "support/mapped_file.h"
#include "support/system.h"
#include "support/write_guard.h"

namespace accdoctor {
namespace {

void write_all(std::FILE* stream, const std::string& text, const std::string& name) {
  if (stream == nullptr || std::fwrite(text.data(), 1, text.size(), stream) != text.size() ||
      std::fflush(stream) != 0) {
    throw InputError(name, "cannot be written: " + std::generic_category().message(errno));
  }
}

bool shows_progress_in_place() {
  return isatty(STDERR_FILENO) != 0 && environment_variable("TERM") != "dumb";
}

}  // namespace

void replace_file(const std::string& path, const std::string& text) {
  auto temporary = llvm::sys::fs::TempFile::create(real_path(path) + ".%%%%%%");
  if (!temporary) throw InputError(path, "cannot be written: " + llvm::toString(temporary.takeError()));
  llvm::raw_fd_ostream stream(temporary->FD, /*shouldClose=*/false, /*unbuffered=*/true);
  stream << text;
  const std::error_code failure = stream.error();
  stream.clear_error();
  llvm::Error error = failure ? llvm::joinErrors(llvm::errorCodeToError(failure), temporary->discard())
                              : temporary->keep(real_path(path));
  if (error) throw InputError(path, "cannot be written: " + llvm::toString(std::move(error)));
}

TextStyle OutputOptions::style() const {
  const bool on_terminal = file.empty() && isatty(is_aside ? STDERR_FILENO : STDOUT_FILENO) != 0 &&
                           environment_variable("TERM") != "dumb";
  return {.colour = colour == "always" ||
                    (colour == "auto" && on_terminal && environment_variable("NO_COLOR").empty()),
          .verbose = verbose};
}

void print(const std::string& text) { write_all(stdout, text, "standard output"); }

void print_aside(const std::string& text) { static_cast<void>(std::fputs(text.c_str(), stderr)); }

void require_report_file(const OutputOptions& options, const Words& named) {
  const std::string& path = options.file;
  if (path.empty() || path == "-") return;
  require_replaceable(path, named);
  require_old_report(path);
  if (is_irregular(path) ? is_folder(path) : !llvm::sys::fs::can_write(folder_of(real_path(path))))
    throw InputError(path, "cannot be written");
}

Words files_named_by(const Command& command) {
  Words words = command.words();
  append(words, command.response_files);
  words.push_back(command.output());
  return words;
}

std::function<void(const PlacedCommand&, std::chrono::milliseconds)> command_progress() {
  // A log gets a line now and then, and a terminal one that is written over.
  return [in_place = shows_progress_in_place(), shown = int64_t{0}](const PlacedCommand& command,
                                                                    std::chrono::milliseconds time) mutable {
    const int64_t seconds = std::chrono::duration_cast<std::chrono::seconds>(time).count();
    if (command.words.empty()) {
      if (std::exchange(shown, 0) != 0 && in_place) print_aside("\r\x1b[K");
    } else if (in_place ? seconds > shown : seconds >= std::max<int64_t>(2 * shown, 2)) {
      shown = seconds;
      const std::string line =
          fmt::format("accdoctor: {} has run for {} s", printable(file_name(command.words.front())), seconds);
      print_aside(in_place ? "\r\x1b[K" + line + "\r" : line + "\n");
    }
  };
}

std::function<void(const PlacedCommand&)> announcer() {
  if (isatty(STDERR_FILENO) == 0) return nullptr;
  return [](const PlacedCommand& next) {
    print_aside("running " + printable(file_name(next.words.front())) + "\n");
  };
}

std::function<void(size_t, size_t, const std::string&)> progress_on_terminal() {
  using Clock = std::chrono::steady_clock;
  return [is_shown = shows_progress_in_place(), start = Clock::now()](size_t done, size_t all,
                                                                      const std::string& name) {
    if (!is_shown || Clock::now() - start < std::chrono::milliseconds(300)) return;
    // A line that wraps could not be written over.
    const std::string line =
        done == all ? "" : fmt::format("[{}/{}] {}", done + 1, all, printable(file_name(name).substr(0, 40)));
    print_aside("\r\x1b[K" + line + "\r");
  };
}

void deliver(std::string report, const OutputOptions& options) {
  require_whole_files();
  if (options.format == "text") report = without_runner_commands(std::move(report));
  if (options.file.empty() || options.file == "-") {
    (options.is_aside && options.file.empty() ? print_aside : print)(report);
    return;
  }
  require_replaceable(options.file);
  if (is_irregular(options.file)) {
    // A device or a pipe must be written to, not replaced.
    const std::unique_ptr<std::FILE, int (*)(std::FILE*)> stream(std::fopen(options.file.c_str(), "w"),
                                                                 &std::fclose);
    write_all(stream.get(), report, options.file);
  } else {
    replace_file(options.file, report);
  }
}

}  // namespace accdoctor
