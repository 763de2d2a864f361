#pragma once

#include <string>
#include <vector>

#include "workflows/suggest_bind/catalogue.h"

namespace accdoctor {

using Entries = std::vector<const Entry*>;

/// The entries that a --name means: a symbol, a plain or qualified name, a signature, or a glob for one of
/// them. Host functions count only where the device has no such name.
Entries entries_named(const std::string& name, const Catalogue& catalogue);
/// The entries that an open call is most likely meant for: one, or a set of overloads.
Entries entries_meant_by(const OpenCall& call, const Catalogue& catalogue);
/// Every callable function or, if there is none, the device code that is not callable.
Entries entries_to_list(const Catalogue& catalogue);

}  // namespace accdoctor
