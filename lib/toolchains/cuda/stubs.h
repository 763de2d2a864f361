#pragma once

#include "resolver/loader/loader.h"

namespace accdoctor {

/// A library for linking only that the loader would take for the real one, or null. CUDA's runtime loads the
/// driver by itself, from the same folders.
const Binary* find_stub_library(const Link& link, const Process& process, const Words& library_path,
                                FileStore& store);

}  // namespace accdoctor
