#pragma once

#include "toolchains/resolution.h"

namespace accdoctor {

/// The loader lets a definition without a version serve any, and the oldest version serve a reference without
/// one. The linkers do neither.
enum class Lookup : uint8_t { as_loader, as_linker };

/// Whether this definition in `file` serves the reference.
bool serves(const Binary& file, const Symbol& definition, const Symbol& reference, Lookup lookup);

/// The file that the loader binds a reference to, or null. `process` is in search order.
const Binary* find_binding(const Symbol& reference, const Files& process);

/// What `users` need and no file of the process defines.
std::vector<Unresolved> find_unresolved_in_process(const Files& users, const Files& process,
                                                   Lookup lookup = Lookup::as_loader);

}  // namespace accdoctor
