#pragma once

#include "resolver/loader/loader.h"

namespace accdoctor {

/// Takes a process's libraries into `link`, and records those that are missing. Call it once
/// `link.unresolved` is complete: it drops the symbols that a GPU driver or a host program would supply.
void absorb_process(Link& link, const Process& process, const Words& library_path);

}  // namespace accdoctor
