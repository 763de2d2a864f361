#pragma once

#include "resolver/elf/host_link.h"

namespace accdoctor {

StaticFaults find_static_faults(const HostLink& host, const LinkerLine& line, const Link& link);
/// Of its null thread functions, a finished program shows only the one that it crashes in at its end.
StaticFaults find_static_faults(const Binary& finished);

}  // namespace accdoctor
