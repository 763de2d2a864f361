#pragma once

#include <vector>

#include "gpu/report.h"
#include "workflows/probe/node_messages.h"

namespace accdoctor {

/// One report with a node for each rank, those that never answered included, and the odd ones marked.
ProbeReport merge_answers(std::vector<Answer> answers);

}  // namespace accdoctor
