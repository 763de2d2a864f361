#pragma once

#include "resolver/elf/host_link.h"
#include "toolchains/workspace.h"

namespace accdoctor {

/// Follows the output's DT_NEEDED entries as the linker and then the loader would, and completes
/// `link.libraries`, `link.unresolved` and `link.missing_libraries`.
void add_output_process(Link& link, HostLink& host, const LinkerLine& line, const Words& library_path,
                        Workspace& workspace);

}  // namespace accdoctor
