#pragma once

#include <vector>

#include "rules/diagnosis.h"

namespace accdoctor {

/// As the link's own driver spells things or, if that is another vendor's, as the release that built `users`.
NvhpcSpelling spelling_for(const Link& link, const Files& users);

/// The flags with which NVHPC's driver links `files`: these runtimes, and their device code.
Words nvhpc_flags(const Link& link, const NvhpcSpelling& spelling, std::vector<RuntimeId> runtimes,
                  const Files& files);

/// The fixes that have NVHPC's driver link `users`, with these runtimes and their device code.
std::vector<Fix> link_with_nvhpc(const Link& link, std::vector<RuntimeId> runtimes, const Files& users);

}  // namespace accdoctor
