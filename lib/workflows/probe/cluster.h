#pragma once

#include "workflows/probe/node_messages.h"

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

/// One report with a node for each rank, those that never answered included, and the odd ones marked.
ProbeReport merge_answers(std::vector<Answer> answers);

}  // namespace accdoctor
