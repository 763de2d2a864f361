#include "support/process.h"

#include <algorithm>
#include <array>
#include <cstring>

#include <llvm/Support/FileSystem.h>
#include <llvm/Support/FileUtilities.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Program.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/error.h"
#include "support/folders.h"
#include "support/system.h"

namespace accdoctor {
namespace {

using Clock = std::chrono::steady_clock;

volatile std::sig_atomic_t caught_signal = 0;

extern "C" void catch_signal(int signal) { caught_signal = signal; }

Words environment_for(const RunSettings& settings) {
  Words entries = settings.variables;
  if (!settings.is_users) entries.emplace_back("LC_ALL=C");
  std::string replaced = settings.hidden_variables;
  for (const std::string& entry : entries) replaced += " " + entry.substr(0, entry.find('='));
  for (char* const* entry = environ; *entry != nullptr; ++entry) {
    if (!matches(replaced, llvm::StringRef(*entry).split('=').first)) entries.emplace_back(*entry);
  }
  return entries;
}

/// Its wait status, or nothing if it is still there after `limit`.
std::optional<int> wait_for(pid_t child, Clock::duration limit, bool heeds_signals) {
  const Clock::time_point start = Clock::now();
  while (true) {
    int status = W_EXITCODE(1, 0);
    if (waitpid(child, &status, WNOHANG) != 0) return status;
    const Clock::duration waited = Clock::now() - start;
    if ((heeds_signals && caught_signal != 0) || waited > limit) return std::nullopt;
    // Most queries answer within a millisecond or two. A signal ends this sleep.
    usleep(std::clamp<int64_t>(std::chrono::duration_cast<std::chrono::microseconds>(waited).count() / 20,
                               100, 20'000));
  }
}

/// A driver's children outlive it, and would go on writing. They share its session's process group.
void stop_with_children(pid_t child, std::chrono::seconds grace) {
  const bool has_ended = grace.count() != 0 && kill(child, SIGTERM) == 0 && wait_for(child, grace, false);
  kill(-child, SIGKILL);
  if (has_ended) return;
  kill(child, SIGKILL);
  // A process that is stuck in the GPU driver does not die even of that.
  wait_for(child, std::chrono::seconds(5), false);
}

void await(pid_t child, const RunSettings& settings, Run& run) {
  const std::optional<int> status = wait_for(child, settings.limit, true);
  if (!status) {
    stop_with_children(child, settings.grace);
    run.ending = Ending::timed_out;
  } else if (*status == 0) {
    run.ending = Ending::succeeded;
  } else {
    run.crashed = WIFSIGNALED(*status);
    run.exit = run.crashed ? strsignal(WTERMSIG(*status)) : "status " + std::to_string(WEXITSTATUS(*status));
  }
}

std::string read_output(const std::string& path, size_t most) {
  const auto file = llvm::MemoryBuffer::getFile(path, /*IsText=*/false, /*RequiresNullTerminator=*/false);
  if (!file) throw InputError(path, file.getError().message());
  const llvm::StringRef all = (*file)->getBuffer();
  return all.size() <= most ? all.str()
                            : (all.take_front(most / 2) + "\n...\n" + all.take_back(most / 2)).str();
}

}  // namespace

std::string shell_line(const PlacedCommand& command) {
  const std::string line = shell_join(command.words);
  return command.folder.empty() || is_same_file(command.folder, ".")
             ? line
             : "(cd " + shell_join({command.folder}) + " && " + line + ")";
}

Run run_command(const PlacedCommand& command, const RunSettings& settings) {
  throw_if_interrupted();
  // Where this signal is ignored, which a process inherits, children leave no status.
  static_cast<void>(std::signal(SIGCHLD, SIG_DFL));
  Run run{.command = command};
  llvm::SmallString<128> log;
  const std::error_code error =
      settings.log_folder.empty()
          ? llvm::sys::fs::createTemporaryFile("accdoctor", "txt", log)
          : llvm::sys::fs::createUniqueFile(in_folder(settings.log_folder, "%%%%%%.txt"), log);
  if (error) {
    run.output = "no temporary file for its output: " + error.message();
    return run;
  }
  const llvm::FileRemover remover(log);
  const std::string log_path = real_path(log.str());
  std::string complaint;
  {
    const InFolder there(command.folder);
    const std::optional<std::string> program = find_program(command.words.front());
    if (!program) return {command, Ending::not_installed, command.words.front() + " is not installed here"};
    const Words entries = environment_for(settings);
    const std::vector<llvm::StringRef> environment(entries.begin(), entries.end());
    const std::vector<llvm::StringRef> words(command.words.begin(), command.words.end());
    std::array<std::optional<llvm::StringRef>, 3> streams{"", log_path, log_path};
    if (settings.is_users && isatty(STDIN_FILENO) == 0) streams.front().reset();
    const llvm::sys::ProcessInfo child = llvm::sys::ExecuteNoWait(
        *program, words, environment, streams, 0, &complaint, nullptr, nullptr, /*DetachProcess=*/true);
    if (child.Pid != llvm::sys::ProcessInfo::InvalidPid) await(child.Pid, settings, run);
  }
  throw_if_interrupted();
  run.output = read_output(log_path, settings.most_output) + complaint + (run.crashed ? run.exit : "");
  if (run.ending == Ending::timed_out)
    run.output += "stopped after " + counted(settings.limit.count(), "second");
  return run;
}

InterruptGuard::InterruptGuard() {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE}) {
    struct sigaction previous{};
    sigaction(signal, nullptr, &previous);
    // Under nohup, or in the background, the signal was not meant for this program.
    if (previous.sa_handler == SIG_IGN) continue;
    struct sigaction action{};
    action.sa_handler = catch_signal;
    action.sa_flags = SA_RESTART;
    sigaction(signal, &action, nullptr);
    replaced_.emplace_back(signal, previous);
  }
}

InterruptGuard::~InterruptGuard() {
  for (const auto& [signal, previous] : replaced_) sigaction(signal, &previous, nullptr);
  if (caught_signal != 0) static_cast<void>(std::raise(caught_signal));
}

void throw_if_interrupted() {
  if (caught_signal != 0) throw Interrupted{};
}

}  // namespace accdoctor
