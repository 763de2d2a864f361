#pragma once

#include "resolver/elf/host_link.h"

namespace accdoctor {

StaticFaults find_static_faults(const HostLink& host, const LinkerLine& line, const Link& link);
StaticFaults find_static_faults(const Binary& finished);

}  // namespace accdoctor
