#pragma once

#include "formats/elf/elf.h"
#include "resolver/elf/host_link.h"

namespace accdoctor {

/// The code that reaches the output after --gc-sections and link-time optimisation. The linker complains only
/// of what that code uses. Where a root is in doubt it is left out, which can only hide a fault.
class LiveCode {
 public:
  /// GIMPLE code does not show which function uses what. Its uses are certain once all that it defines is
  /// live, and possible once a part is.
  enum class Degree : uint8_t { certain, possible };

  LiveCode(const HostLink& link, const LinkerLine& line, Degree degree);

  /// None for an object that the link compiles anew.
  [[nodiscard]] std::vector<Relocation> relocations_of(const Binary& object) const;
  [[nodiscard]] bool keeps(const Binary& object, const Symbol& definition) const;
  /// The global symbols that the object's live code uses, in table order.
  [[nodiscard]] std::vector<const Symbol*> uses_of(const Binary& object) const;
  struct Marks {
    std::vector<bool> sections;
    /// Of GIMPLE code: its definitions that are not reached.
    std::set<const Symbol*> unreached;
  };

 private:
  [[nodiscard]] std::vector<Relocation> live_relocations(const Binary& object) const;

  const HostLink& link_;
  const LinkerLine& line_;
  std::unordered_map<const Binary*, Marks> marks_;  // empty where nothing is removed
};

/// Drops the --as-needed libraries that serve only code which is removed, where the linker does so.
void drop_libraries_of_dead_code(HostLink& link, const LinkerLine& line, const LiveCode& live);

/// The objects that have offload regions, and start none of them from live code.
Files find_dead_regions(const HostLink& link, const LinkerLine& line, const LiveCode& live);

}  // namespace accdoctor
