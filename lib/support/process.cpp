#include "support/process.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <thread>

#include <llvm/Support/FileSystem.h>
#include <llvm/Support/FileUtilities.h>
#include <llvm/Support/Program.h>
#include <unistd.h>

#include "support/error.h"
#include "support/system.h"

namespace accdoctor {
namespace {

namespace fs = std::filesystem;
using Clock = std::chrono::steady_clock;

volatile std::sig_atomic_t caught_signal = 0;

extern "C" void catch_signal(int signal) { caught_signal = signal; }

Words environment_for(const RunSettings& settings) {
  Words entries = settings.variables;
  entries.emplace_back("LC_ALL=C");
  std::string replaced = settings.hidden_variables;
  for (const std::string& entry : entries) replaced += " " + entry.substr(0, entry.find('='));
  for (char* const* entry = environ; *entry != nullptr; ++entry) {
    if (!matches(replaced, llvm::StringRef(*entry).split('=').first)) entries.emplace_back(*entry);
  }
  return entries;
}

/// A driver's children outlive it, and would go on writing. They share its session's process group.
void kill_with_children(const llvm::sys::ProcessInfo& child) {
  kill(-child.Pid, SIGKILL);
  kill(child.Pid, SIGKILL);
  llvm::sys::Wait(child, std::nullopt);
}

Ending wait_for(const llvm::sys::ProcessInfo& child, std::chrono::seconds limit, std::string& complaint) {
  const Clock::time_point start = Clock::now();
  while (true) {
    const llvm::sys::ProcessInfo ended = llvm::sys::Wait(child, 0, &complaint);
    if (ended.Pid != 0) return ended.ReturnCode == 0 ? Ending::succeeded : Ending::failed;
    const Clock::duration waited = Clock::now() - start;
    if (caught_signal != 0 || waited > limit) break;
    // Most queries answer within a millisecond or two.
    std::this_thread::sleep_for(std::clamp<Clock::duration>(waited / 20, std::chrono::microseconds(100),
                                                            std::chrono::milliseconds(20)));
  }
  kill_with_children(child);
  return Ending::timed_out;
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
    const std::array<std::optional<llvm::StringRef>, 3> streams{"", log_path, log_path};
    const llvm::sys::ProcessInfo child = llvm::sys::ExecuteNoWait(
        *program, words, environment, streams, 0, &complaint, nullptr, nullptr, /*DetachProcess=*/true);
    if (child.Pid != llvm::sys::ProcessInfo::InvalidPid)
      run.ending = wait_for(child, settings.limit, complaint);
  }
  throw_if_interrupted();
  run.output = read_file(log_path) + complaint;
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

InFolder::InFolder(const std::string& folder) {
  if (folder.empty()) return;
  previous_ = fs::current_path();
  std::error_code error;
  fs::current_path(folder, error);
  if (error) throw InputError(folder, error.message());
}

InFolder::~InFolder() {
  std::error_code ignored;
  if (!previous_.empty()) fs::current_path(previous_, ignored);
}

}  // namespace accdoctor
