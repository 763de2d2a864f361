#pragma once

#include "resolver/elf/live_code.h"

// The passes over a resolved host link, each of which finds one kind of fault.
namespace accdoctor {

/// Decides for each definition in an object whether the output exports it, and whether another file could
/// replace it at load time. Returns where the version scripts and the objects disagree.
std::vector<VersionFault> settle_exports(HostLink& host, const std::vector<Input>& inputs,
                                         const LinkerLine& line, FileStore& store);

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

/// The GIMPLE objects whose options do not suit this output. Whether they fail shows only in the code made
/// of them.
Files find_doubtful_lto(const HostLink& link, const LinkerLine& line);

/// The objects with a relocation that this output cannot hold.
std::vector<NonPic> find_non_pic(const HostLink& link, const LinkerLine& line, const LiveCode& live);

struct StackFault {
  bool is_executable = false;  // the output's stack is, or may be
  bool by_option = false;      // it is not, by -z noexecstack rather than by the linker's default
  Files objects;               // if it is not: those whose live code builds a trampoline
};
StackFault find_stack_fault(const HostLink& link, const LinkerLine& line, const LiveCode& live);

/// Data that lies further from the code than a 32-bit address reaches.
struct Overflow {
  struct Part {
    std::string_view name;  // of a variable, or else of its section
    const Binary* file = nullptr;
    uint64_t size = 0;
    bool is_device_code = false;
  };

  /// What takes the room, the largest first. Empty if all is in reach.
  std::vector<Part> parts;
  uint64_t total = 0;
  /// Otherwise it depends on an order that the linker is free to choose.
  bool is_certain = false;
  /// The linker only fails because it turns an address in the GOT into a direct one.
  bool is_by_relaxing = false;
  /// There is a large COMMON block, and this linker does not know those of the medium model.
  bool lacks_large_commons = false;
  /// Those that hold or directly address a large variable, and were not compiled for that.
  Files small_model_objects;
};
Overflow find_overflow(const HostLink& link, const LinkerLine& line, const LiveCode& live,
                       const LinkPlan& plan, DriverQueries& queries);

StaticFaults find_static_faults(const HostLink& host, const LinkerLine& line, const Link& link);
StaticFaults find_static_faults(const Binary& finished);

}  // namespace accdoctor
