#pragma once

#include "resolver/elf/host_link.h"
#include "toolchains/resolution.h"
#include "toolchains/workspace.h"

namespace accdoctor {

inline constexpr std::string_view kOffloadTableTitle = "GCC's offload table";
inline constexpr std::string_view kOffloadImageTitle = "GCC's offload image";

OffloadObjects gcc_offload_objects(Machine machine, FileStore& store);

/// Models GCC's device link over the offload code in `link.objects`.
void add_gcc_offload_link(Link& link, const GccOffloadStep& step, const LinkerLine& line,
                          Workspace& workspace);

}  // namespace accdoctor
