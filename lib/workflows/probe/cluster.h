#pragma once

#include <chrono>
#include <functional>
#include <string>

#include "workflows/probe/job.h"
#include "gpu/report.h"

namespace accdoctor {

struct Launcher {
  Words command;  // empty to stay on this machine
  std::chrono::seconds limit{};
};

/// Has the launcher start accdoctor for each rank, and merges what they report. Throws InputError if none
/// does.
ProbeReport run_on_nodes(const Job& job, const Launcher& launcher);

/// One rank's side of that. `print` gets whole lines.
void serve_as_node(const std::string& job_word, const std::function<void(const std::string&)>& print);

}  // namespace accdoctor
