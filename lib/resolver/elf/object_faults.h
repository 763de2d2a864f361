#pragma once

#include "resolver/elf/live_code.h"

namespace accdoctor {

/// The symbols that the objects' live code needs and that the link does not define, in the order first met.
std::vector<Unresolved> find_unresolved_in_objects(const HostLink& link, const LinkerLine& line,
                                                   const LiveCode& live);

/// Marks those that only possibly live code needs.
void mark_doubts(std::vector<Unresolved>& unresolved, const std::vector<Input>& inputs, const HostLink& link,
                 const LinkerLine& line);

/// A call of the address 0 does no harm in an object that nothing can use.
void drop_unreached_null_calls(std::vector<Unresolved>& unresolved, const HostLink& link,
                               const LinkerLine& line);

/// Those of the link's duplicates on which its linker fails.
std::vector<Duplicate> find_refused_duplicates(const HostLink& link, const LinkerLine& line,
                                               const LiveCode& live);

std::vector<TlsConflict> find_tls_conflicts(const HostLink& link, const LinkerLine& line);

std::vector<UnreadLto> find_unread_lto(const std::vector<Input>& inputs, const LinkerLine& line);

}  // namespace accdoctor
