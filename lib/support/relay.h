#pragma once

#include <functional>

#include "support/text.h"

namespace accdoctor {

/// Runs a command as if accdoctor were not there, and shows `observe` what it prints. `stream` is 0 for
/// standard output, and for both where they go to one place, and 1 for standard error. Returns its wait
/// status.
int relay_command(const Words& command,
                  const std::function<void(size_t stream, std::string_view bytes)>& observe);

/// The exit status for that wait status. If a signal ended the command, it ends accdoctor too.
int end_like(int wait_status);

}  // namespace accdoctor
