#pragma once

#include <string>
#include <vector>

#include "formats/inspection.h"
#include "workflows/suggest_bind/suggestions.h"
#include "workflows/repair/trial.h"
#include "workflows/link_line/link_line.h"
#include "gpu/report.h"
#include "findings/finding.h"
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
