#include "gpu/child.h"

#include <llvm/ADT/StringExtras.h>

#include "support/error.h"
#include "support/permissions.h"
#include "support/reading.h"
#include "support/system.h"
#include "toolchains/cuda/cuda.h"

namespace accdoctor {
namespace {

std::vector<Event> read_events(const std::string& text) {
  std::vector<Event> events;
  // A line without its end was cut short by a crash or a full disk.
  for (const std::string& line : split(std::string_view(text).substr(0, text.rfind('\n') + 1), '\n')) {
    Event& event = events.emplace_back();
    for (const llvm::StringRef field : llvm::split(line, '\t')) event.fields.push_back(field.str());
  }
  return events;
}

/// The path of accdoctor-probe; empty if it is missing.
std::string find_probe_program() {
  for (const char* place : {"accdoctor-probe", "../libexec/accdoctor/accdoctor-probe"}) {
    const std::string path = in_folder(folder_of(own_path()), place);
    if (is_file(path)) return real_path(path);
  }
  return "";
}

}  // namespace

GpuError error_of(const Event& event) {
  return gpu_error_of(static_cast<int>(event.number(2)), event.field(1));
}

bool is_taken(Events events) {
  const Event* error = find_event(events, "error");
  if (error == nullptr) return false;
  return error->number(2) == kOutOfMemoryError ||
         (error->number(2) == kUnavailableError && find_event(events, "exclusive") != nullptr);
}

const Event* find_event(Events events, std::string_view kind) {
  const auto found = std::ranges::find(events, kind, &Event::kind);
  return found == events.end() ? nullptr : &*found;
}

std::vector<Events> sections(Events events, std::string_view kind) {
  std::vector<Events> found;
  for (auto start = std::ranges::find(events, kind, &Event::kind); start != events.end();) {
    const auto end = std::ranges::find(start + 1, events.end(), kind, &Event::kind);
    found.emplace_back(start, end);
    start = end;
  }
  return found;
}

Children::Children(ProbeSettings settings) : settings_(std::move(settings)), program_(find_probe_program()) {
  if (program_.empty())
    throw InputError(
        folder_of(own_path()),
        "accdoctor-probe, which uses the GPU, is not beside accdoctor or in ../libexec/accdoctor");
  permit_program(program_);
}

Observed Children::ask(const Words& arguments, Words variables) {
  Words command{program_};
  append(command, arguments);
  // How long it may wait for a GPU that another process has.
  variables.push_back("ACCDOCTOR_PATIENCE=" + std::to_string(settings_.limit.count() / 4));
  return observe(command, variables, false);
}

Observed Children::run(const Words& command, const Words& variables) {
  if (settings_.announce) settings_.announce({.words = command});
  Words started{program_, "run"};
  append(started, command);
  Observed observed = observe(started, variables, true);
  observed.run.command.words = command;
  if (const Event* refusal = observed.find("not-started"))
    throw InputError(
        command.front(),
        "cannot be started: " + refusal->field(1) +
            (refusal->field(1).starts_with("No such") ? " (its loader, or the program on its #! line)" : ""));
  return observed;
}

Observed Children::load(const std::string& name, const std::string& path, const std::string& entry,
                        const Words& variables) {
  Words command{program_, "load", path};
  if (!entry.empty()) command.push_back(entry);
  Observed observed = observe(command, variables, true);
  observed.run.command.words[0] = file_name(program_);
  observed.run.command.words[2] = name;
  return observed;
}

std::string Children::new_file(std::string_view bytes) {
  std::string path = in_folder(folder_.path(), std::to_string(++files_));
  write_file(path, bytes);
  return path;
}

Observed Children::observe(const Words& command, Words variables, bool is_users) {
  constexpr size_t kMostOutput = size_t{16} << 20;
  const std::string events = new_file("");
  variables.push_back("ACCDOCTOR_EVENTS=" + events);
  Run run = run_command({.words = command}, {.limit = settings_.limit,
                                             .variables = variables,
                                             .most_output = kMostOutput,
                                             .is_users = is_users,
                                             .grace = std::chrono::seconds(is_users ? 3 : 0)});
  if (run.ending == Ending::not_started) throw InputError(program_, run.exit);
  return {std::move(run), read_events(read_file(events))};
}

}  // namespace accdoctor
