#pragma once

#include "rules/diagnosis.h"

namespace accdoctor {

/// What GCC's offload tables are made of.
inline constexpr std::string_view kOffloadTables = "__offload_*";

/// The library of this runtime that defines the symbol on this machine, or null.
const Provider* provider_within(const Diagnosis& diagnosis, const Unresolved& symbol, const Runtime& owner);

/// The fixes that bring a runtime other than NVHPC's into the link.
std::vector<Fix> runtime_fixes(const Diagnosis& diagnosis, const Runtime& owner, const HostSymbols& symbols);

}  // namespace accdoctor
