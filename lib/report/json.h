#pragma once

#include <string>
#include <vector>

#include "binary/inspection.h"
#include "bind/suggestions.h"
#include "fix/trial.h"
#include "line/link_line.h"
#include "probe/report.h"
#include "rules/finding.h"
#include "support/error.h"

namespace accdoctor {

/// Each is one whole document; docs/json.md is the reference.
std::string to_json(const Report& report);
std::string to_json(const std::vector<Inspection>& files);
std::string to_json(const Suggestions& suggestions);
std::string to_json(const LinkLine& line);
std::string to_json(const Trial& trial);
std::string to_json(const ProbeReport& report);
std::string to_json(const InputError& error);

}  // namespace accdoctor
