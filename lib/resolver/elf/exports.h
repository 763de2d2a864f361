#pragma once

#include "resolver/elf/host_link.h"

namespace accdoctor {

/// Decides for each definition in an object whether the output exports it, and whether another file could
/// replace it at load time. Returns where the version scripts and the objects disagree.
std::vector<VersionFault> settle_exports(HostLink& host, const std::vector<Input>& inputs,
                                         const LinkerLine& line, FileStore& store);

}  // namespace accdoctor
