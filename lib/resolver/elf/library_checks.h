#pragma once

#include "resolver/elf/host_link.h"

namespace accdoctor {

/// The libraries that the output's own libraries need, as GNU ld finds them.
struct IndirectLibraries {
  /// Those on the line, then the others.
  Files all;
  std::map<std::string, const Binary*> by_name;
  std::vector<MissingLibrary> missing;
};

/// Looks on the line, then in -rpath-link, -rpath, LD_LIBRARY_PATH, the library's own run path and the
/// system; never in -L.
IndirectLibraries find_indirect_libraries(const Link& link, const HostLink& host, const LinkerLine& line,
                                          Workspace& workspace);

/// GNU ld refuses what an object names, even in dead code or as COMMON, and only a library that is not on the
/// line defines.
std::vector<Unresolved> find_uses_of_indirect_libraries(const HostLink& host, const LinkerLine& line,
                                                        const IndirectLibraries& indirect);

/// The symbols of shared libraries on which the linker itself fails.
std::vector<Unresolved> find_refused_library_symbols(const Link& link, const HostLink& host,
                                                     const LinkerLine& line,
                                                     const IndirectLibraries& indirect);

}  // namespace accdoctor
