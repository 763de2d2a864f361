#pragma once

#include "logs/run_output.h"
#include "support/folders.h"

namespace accdoctor {

struct ProbeSettings {
  std::chrono::seconds limit{};  // for each process
  /// CUPTI's library; empty to look for it, and "none" to do without.
  std::string cupti;
  /// Told of each of the user's commands before it starts.
  std::function<void(const PlacedCommand&)> announce;
};

/// One line that accdoctor-probe or the trace library wrote.
struct Event {
  Words fields;

  [[nodiscard]] const std::string& kind() const { return fields.front(); }
  /// From 1; empty where there is none.
  [[nodiscard]] std::string field(size_t index) const { return index < fields.size() ? fields[index] : ""; }
  [[nodiscard]] int64_t number(size_t index) const { return leading_number(field(index)); }
};

using Events = std::span<const Event>;

/// Of an `error` or a `launch-error`.
GpuError error_of(const Event& event);

/// Whether these events say that another process has the GPU, or its memory.
bool is_taken(Events events);

/// The first of that kind, or null.
const Event* find_event(Events events, std::string_view kind);

/// Each event of that kind, with those that follow it up to the next.
std::vector<Events> sections(Events events, std::string_view kind);

struct Observed {
  Run run;
  std::vector<Event> events;

  [[nodiscard]] const Event* find(std::string_view kind) const { return find_event(events, kind); }
};

/// Starts the processes that use the GPU, each under the time limit.
class Children {
 public:
  /// Throws InputError if accdoctor-probe is missing.
  explicit Children(ProbeSettings settings);

  /// Runs accdoctor-probe with these arguments.
  Observed ask(const Words& arguments, Words variables = {});
  /// Runs the user's code, with these variables on top of the environment. Throws InputError if it does not
  /// start.
  Observed run(const Words& command, const Words& variables);

  /// Loads a shared object that lies at `path` and is shown as `name`, and calls `entry` unless that is
  /// empty.
  Observed load(const std::string& name, const std::string& path, const std::string& entry = "",
                const Words& variables = {});

  /// A new file with these bytes, which goes with this object.
  std::string new_file(std::string_view bytes);

  [[nodiscard]] const std::string& program() const { return program_; }
  [[nodiscard]] const std::string& folder() const { return folder_.path(); }
  [[nodiscard]] const ProbeSettings& settings() const { return settings_; }

 private:
  Observed observe(const Words& command, Words variables, bool is_users);

  ProbeSettings settings_;
  std::string program_;
  TemporaryFolder folder_;
  size_t files_ = 0;
};

}  // namespace accdoctor
