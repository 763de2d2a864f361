#pragma once

#include "link/host_link.h"

namespace accdoctor {

// libgfortran refers to the thread functions weakly, so a static link takes none of them for its sake. Once
// something else brings threads in, libgfortran calls them all, and those that are absent have the address 0.

/// The absent thread functions that libgfortran will call; empty unless the crash is certain.
Words find_null_thread_functions(const HostLink& link);
/// The same for a finished program, which shows only the one that it crashes in at its end.
Words find_null_thread_functions(const Binary& program);

}  // namespace accdoctor
