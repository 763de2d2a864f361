#include "resolver/elf/live_code.h"

#include <llvm/BinaryFormat/ELF.h>

#include "formats/elf/gcc_sections.h"

namespace accdoctor {
namespace {

bool is_gimple(const Binary& object, const LinkerLine& line) {
  return object.lto != Lto::bitcode && line.compiles(object);
}

/// Made up by the model, or GIMPLE code: it has symbols, but no relocations that count.
bool is_opaque(const Binary& object, const LinkerLine& line) {
  return object.sections.empty() || is_gimple(object, line);
}

/// Without optimisation GIMPLE keeps every function, even in an LTO link.
bool loses_dead_code(const Binary& object, const LinkerLine& line) {
  if (line.gc_sections || object.lto == Lto::bitcode) return true;
  const auto optimises = [](const std::string& option) { return matches("-O -O[!0]*", option); };
  return line.compiles(object) && (line.optimises || any_of(read_gimple_options(object), optimises));
}

class Collector {
 public:
  Collector(const HostLink& link, const LinkerLine& line, LiveCode::Degree degree)
      : link_(link), line_(line), degree_(degree) {
    for (const Binary* object : link.objects) {
      LiveCode::Marks& marks = marks_[object];
      marks.sections.resize(object->sections.size());
      if (!is_opaque(*object, line)) {
        const std::vector<Relocation> relocations = read_relocations(*object);
        for (const Relocation& relocation : relocations)
          targets_[{object, relocation.section}].push_back(relocation.symbol);
        for (const auto& [code, symbol] : find_unwind_uses(*object, relocations))
          targets_[{object, code}].push_back(symbol);
      } else if (is_gimple(*object, line) && loses_dead_code(*object, line)) {
        for (const Symbol& symbol : object->symbols) {
          // Inline functions and templates are there because the rest uses them.
          const bool is_inline = symbol.binding == Binding::weak && matches("_Z* DW.ref.*", symbol.name);
          if (symbol.is_definition() && !symbol.common && !is_inline) marks.unreached.insert(&symbol);
        }
      }
    }
  }

  std::unordered_map<const Binary*, LiveCode::Marks> collect() && {
    for (const Binary* object : link_.objects) keep_roots(*object);
    keep(link_.state("_start"));
    for (const std::string& entry : main_program_names()) keep(link_.state(entry));
    for (const std::string& name : line_.required) keep(link_.state(name));
    for (const auto& [name, state] : link_.symbols) {
      if (state.privacy == Privacy::none && !line_.exports_unknown) keep(state);
    }
    while (!pending_.empty()) {
      const Location location = pending_.back();
      pending_.pop_back();
      follow(*location.first, location.second);
    }
    return std::move(marks_);
  }

 private:
  /// Section 0 stands for all of an opaque object.
  using Location = std::pair<const Binary*, uint32_t>;

  void keep_roots(const Binary& object) {
    if (is_opaque(object, line_)) {
      if (object.path.starts_with("--defsym=") && line_.gc_sections &&
          !line_.linker.has(Habit::assignment_keeps_target)) {
        waiting_.insert(&object);
      } else if (marks_[&object].unreached.empty()) {
        pending_.emplace_back(&object, 0);
      }
      return;
    }
    const bool keeps_all = !loses_dead_code(object, line_);
    for (uint32_t index = 0; index < object.sections.size(); ++index) {
      const Section& section = object.sections[index];
      const bool is_root =
          matches(".init .fini .init_array* .fini_array* .preinit_array* .ctors* .dtors*", section.name) ||
          (section.flags & llvm::ELF::SHF_GNU_RETAIN) != 0;
      if ((is_root || keeps_all) && !link_.is_discarded(object, index)) keep(object, index);
    }
  }

  void follow(const Binary& object, uint32_t section) {
    if (section == 0) {
      for (const Symbol& symbol : object.symbols) {
        if (symbol.is_reference()) keep(link_.state_of(symbol));
      }
    }
    for (const uint32_t index : targets_[{&object, section}]) {
      const Symbol& symbol = object.symbols[index];
      if (symbol.binding == Binding::local) {
        keep(object, symbol.section);
      } else {
        keep(link_.state_of(symbol));
      }
    }
  }

  void keep(const SymbolState& state) {
    if (!state.defined_in_object()) return;
    LiveCode::Marks& marks = marks_[state.file];
    if (!is_opaque(*state.file, line_)) {
      keep(*state.file, state.definition->section);
    } else if (waiting_.erase(state.file) != 0) {
      pending_.emplace_back(state.file, 0);
    } else if (marks.unreached.erase(state.definition) != 0) {
      if (degree_ == LiveCode::Degree::possible) marks.unreached.clear();
      if (marks.unreached.empty()) pending_.emplace_back(state.file, 0);
    }
  }

  void keep(const Binary& object, uint32_t section) {
    std::vector<bool>& reached = marks_[&object].sections;
    if (section == 0 || reached[section]) return;
    reached[section] = true;
    pending_.emplace_back(&object, section);
  }

  const HostLink& link_;
  const LinkerLine& line_;
  LiveCode::Degree degree_;
  std::map<Location, std::vector<uint32_t>> targets_;
  std::unordered_map<const Binary*, LiveCode::Marks> marks_;
  std::vector<Location> pending_;
  std::set<const Binary*> waiting_;  // assignments that count only once their name is used
};

}  // namespace

LiveCode::LiveCode(const HostLink& link, const LinkerLine& line, Degree degree) : link_(link), line_(line) {
  const auto loses_some = [&](const Binary* object) { return loses_dead_code(*object, line); };
  if (!line.keeps_everything && any_of(link.objects, loses_some))
    marks_ = Collector(link, line, degree).collect();
}

std::vector<Relocation> LiveCode::live_relocations(const Binary& object) const {
  std::vector<Relocation> relocations = read_relocations(object);
  const auto marks = marks_.find(&object);
  std::erase_if(relocations, [&](const Relocation& relocation) {
    return link_.is_discarded(object, relocation.section) ||
           (marks != marks_.end() && !marks->second.sections[relocation.section]);
  });
  return relocations;
}

std::vector<Relocation> LiveCode::relocations_of(const Binary& object) const {
  return line_.compiles(object) ? std::vector<Relocation>{} : live_relocations(object);
}

bool LiveCode::keeps(const Binary& object, const Symbol& definition) const {
  const auto marks = marks_.find(&object);
  return marks == marks_.end() || definition.section == 0 || is_opaque(object, line_) ||
         marks->second.sections[definition.section];
}

std::vector<const Symbol*> LiveCode::uses_of(const Binary& object) const {
  std::vector<bool> used(object.symbols.size());
  if (is_opaque(object, line_)) {
    const auto marks = marks_.find(&object);
    const bool live = marks == marks_.end() || marks->second.unreached.empty();
    for (size_t i = 0; i < used.size(); ++i) used[i] = live && !object.symbols[i].defined;
  } else {
    const Section* ignored =
        line_.linker.has(Habit::ignores_unwind_symbols) ? object.section(".eh_frame") : nullptr;
    for (const Relocation& relocation : live_relocations(object)) {
      if (&object.sections[relocation.section] != ignored) used[relocation.symbol] = true;
    }
  }
  std::vector<const Symbol*> uses;
  for (size_t i = 0; i < used.size(); ++i) {
    if (used[i] && object.symbols[i].binding != Binding::local) uses.push_back(&object.symbols[i]);
  }
  return uses;
}

void drop_libraries_of_dead_code(HostLink& link, const LinkerLine& line, const LiveCode& live) {
  const bool after_gc = line.gc_sections && line.linker.kind == LinkerKind::lld;
  const auto is_compiled = [&](const Binary* object) { return line.compiles(*object); };
  if (!after_gc && none_of(link.objects, is_compiled)) return;
  std::set<const Binary*> serving;
  for (const Binary* object : link.objects) {
    std::vector<const Symbol*> uses = live.uses_of(*object);
    if (!after_gc && !is_compiled(object)) {
      for (const Symbol& symbol : object->symbols) uses.push_back(&symbol);
    }
    for (const Symbol* symbol : uses) {
      if (symbol->binding == Binding::global) serving.insert(link.state_of(*symbol).file);
    }
  }
  for (const auto& [name, state] : link.symbols) {
    if (state.wanted_by_library && line.linker.kind == LinkerKind::bfd) serving.insert(state.file);
  }
  std::erase_if(link.libraries, [&](Input* library) {
    library->used = !library->mode.as_needed || serving.contains(library->file);
    return !library->used;
  });
}

Files find_dead_regions(const HostLink& link, const LinkerLine& line, const LiveCode& live) {
  if (!line.gc_sections || line.exports_unknown) return {};
  constexpr std::string_view kLaunches = "GOACC_parallel* GOMP_target GOMP_target_ext";
  const auto launches = [&](const Symbol* symbol) { return matches(kLaunches, symbol->name); };
  Files dead;
  append_if(dead, link.objects, [&](const Binary* object) {
    return object->imports(kLaunches) && none_of(live.uses_of(*object), launches);
  });
  return dead;
}

}  // namespace accdoctor
