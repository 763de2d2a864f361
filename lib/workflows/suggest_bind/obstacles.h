#pragma once

#include <string>

#include "workflows/suggest_bind/catalogue.h"

namespace accdoctor {

/// Why no bind clause can reach an entry that is not callable, and what will help.
std::string explain_obstacle(const Entry& entry);
/// The same for a name that none of the files has.
std::string explain_absence(const std::string& name, const Catalogue& catalogue);

}  // namespace accdoctor
