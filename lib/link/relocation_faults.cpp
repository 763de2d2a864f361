#include "link/relocation_faults.h"

#include <algorithm>
#include <array>
#include <set>

#include <llvm/BinaryFormat/ELF.h>

#include "support/lists.h"

namespace accdoctor {
namespace {

using namespace llvm::ELF;

enum class Needs : uint8_t {
  fixed_address,  // neither a shared object nor a PIE has one
  program,        // the thread-local storage of the main program
  local_symbol,   // one that no other module can replace at load time
};

struct Restriction {
  Machine machine;
  uint32_t type;
  Needs needs;
};

// ppc64le code is always position-independent.
constexpr std::array kRestrictions{
    Restriction{Machine::x86_64, R_X86_64_32, Needs::fixed_address},
    Restriction{Machine::x86_64, R_X86_64_32S, Needs::fixed_address},
    Restriction{Machine::x86_64, R_X86_64_TPOFF32, Needs::program},
    Restriction{Machine::x86_64, R_X86_64_PC32, Needs::local_symbol},
    Restriction{Machine::aarch64, R_AARCH64_MOVW_UABS_G0_NC, Needs::fixed_address},
    Restriction{Machine::aarch64, R_AARCH64_ADR_PREL_PG_HI21, Needs::local_symbol},
};

bool is_preemptible(const Symbol& symbol, const HostLink& link, const LinkerLine& line) {
  const SymbolState& state = link.state(symbol.name);
  if (symbol.binding == Binding::local || state.hidden || is_linker_defined(symbol.name, line)) return false;
  return !state.defined_in_object() ||
         (!line.binds_locally && (state.definition->other & 3) != STV_PROTECTED);
}

bool is_forbidden(const Binary& object, const Relocation& relocation, const HostLink& link,
                  const LinkerLine& line) {
  const auto* restriction = std::ranges::find_if(kRestrictions, [&](const Restriction& row) {
    return row.machine == object.machine && row.type == relocation.type;
  });
  const uint64_t flags = object.sections[relocation.section].flags;
  if (restriction == kRestrictions.end() || (flags & SHF_ALLOC) == 0) return false;
  const Symbol& symbol = object.symbols[relocation.symbol];
  const bool is_constant = symbol.defined && symbol.section == 0 && !symbol.common;
  if (restriction->needs == Needs::fixed_address) return !is_constant;
  if (line.output_kind != OutputKind::shared) return false;
  return restriction->needs == Needs::program ||
         ((flags & SHF_WRITE) == 0 && is_preemptible(symbol, link, line));
}

bool is_unresolved(const Symbol& symbol, const HostLink& link, const LinkerLine& line) {
  if (symbol.defined || symbol.binding != Binding::global) return false;
  const SymbolState& state = link.state(link.target_of(symbol));
  return (state.file == nullptr || (state.hidden && !state.defined_in_object())) &&
         !is_linker_defined(symbol.name, line);
}

}  // namespace

std::vector<Unresolved> find_unresolved_in_objects(const HostLink& link, const LinkerLine& line,
                                                   const LiveSections& live) {
  std::vector<Unresolved> result;
  std::unordered_map<std::string_view, size_t> index;
  for (const Binary* object : link.objects) {
    const auto unresolved = [&](const Symbol& symbol) { return is_unresolved(symbol, link, line); };
    if (object->kind != FileKind::object || std::ranges::none_of(object->symbols, unresolved)) continue;
    std::set<const Symbol*> used;
    for (const Relocation& relocation : live.relocations_of(*object))
      used.insert(&object->symbols[relocation.symbol]);
    const bool has_code = !object->sections.empty() && !object->slim_lto;
    for (const Symbol& symbol : object->symbols) {
      if (!unresolved(symbol) || (has_code && !used.contains(&symbol))) continue;
      const std::string_view name = link.target_of(symbol);
      const auto [entry, is_new] = index.try_emplace(name, result.size());
      if (is_new) result.push_back({.name = name, .hidden = link.state(name).hidden});
      result[entry->second].users.push_back(object);
    }
  }
  return result;
}

std::vector<NonPic> find_non_pic(const HostLink& link, const LinkerLine& line, const LiveSections& live) {
  std::vector<NonPic> result;
  if (line.output_kind != OutputKind::shared && !line.pie) return result;
  for (const Binary* object : link.objects) {
    for (const Relocation& relocation : live.relocations_of(*object)) {
      if (!is_forbidden(*object, relocation, link, line)) continue;
      const Symbol& symbol = object->symbols[relocation.symbol];
      const std::string_view name = symbol.name.empty() ? object->sections[symbol.section].name : symbol.name;
      result.push_back({object, relocation_name(object->machine, relocation.type), std::string(name)});
      break;
    }
  }
  return result;
}

}  // namespace accdoctor
