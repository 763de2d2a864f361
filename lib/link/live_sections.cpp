#include "link/live_sections.h"

#include <map>
#include <utility>

#include <llvm/BinaryFormat/ELF.h>

namespace accdoctor {
namespace {

class Collector {
 public:
  explicit Collector(const HostLink& link) : link_(link) {
    for (const Binary* object : link.objects) {
      reached_[object].resize(object->sections.size());
      for (const Relocation& relocation : read_relocations(*object)) {
        targets_[{object, relocation.section}].push_back(relocation.symbol);
      }
    }
  }

  void keep_roots(const LinkerLine& line) {
    const bool exports_all =
        (line.output_kind == OutputKind::shared || line.export_all) && !line.restricts_exports;
    for (const char* entry : {"_start", "main", "MAIN_"}) keep(link_.state(entry));
    for (const std::string& name : line.required) keep(link_.state(name));
    for (const auto& [name, state] : link_.symbols) {
      if (!state.hidden && (exports_all || state.wanted_by_library)) keep(state);
    }
    for (const Binary* object : link_.objects) {
      for (uint32_t index = 0; index < object->sections.size(); ++index) {
        const Section& section = object->sections[index];
        if (matches(".init .fini .init_array* .fini_array* .preinit_array* .ctors* .dtors*", section.name) ||
            (section.flags & llvm::ELF::SHF_GNU_RETAIN) != 0) {
          keep(*object, index);
        }
      }
    }
  }

  std::unordered_map<const Binary*, std::vector<bool>> follow() && {
    while (!pending_.empty()) {
      const Location location = pending_.back();
      pending_.pop_back();
      for (const uint32_t index : targets_[location]) {
        const Symbol& symbol = location.first->symbols[index];
        if (symbol.binding == Binding::local) {
          keep(*location.first, symbol.section);
        } else {
          keep(link_.state(link_.target_of(symbol)));
        }
      }
    }
    return std::move(reached_);
  }

 private:
  using Location = std::pair<const Binary*, uint32_t>;

  void keep(const SymbolState& state) {
    if (state.defined_in_object()) keep(*state.file, state.definition->section);
  }

  void keep(const Binary& object, uint32_t section) {
    std::vector<bool>& reached = reached_[&object];
    if (section == 0 || reached[section]) return;
    reached[section] = true;
    pending_.emplace_back(&object, section);
  }

  const HostLink& link_;
  std::map<Location, std::vector<uint32_t>> targets_;
  std::unordered_map<const Binary*, std::vector<bool>> reached_;
  std::vector<Location> pending_;
};

}  // namespace

LiveSections::LiveSections(const HostLink& link, const LinkerLine& line) : link_(link) {
  if (!line.gc_sections) return;
  Collector collector(link);
  collector.keep_roots(line);
  reached_ = std::move(collector).follow();
}

std::vector<Relocation> LiveSections::relocations_of(const Binary& object) const {
  std::vector<Relocation> relocations = read_relocations(object);
  const auto reached = reached_.find(&object);
  std::erase_if(relocations, [&](const Relocation& relocation) {
    return link_.is_discarded(object, relocation.section) ||
           (reached != reached_.end() && !reached->second[relocation.section]);
  });
  return relocations;
}

}  // namespace accdoctor
