#include <bitset>

#include <llvm/BinaryFormat/ELF.h>

#include "formats/elf/gcc_sections.h"
#include "resolver/elf/faults.h"
#include "support/jobs.h"

namespace accdoctor {
namespace {

using namespace llvm::ELF;

enum class Needs : uint8_t {
  fixed_address,  // neither a shared object nor a PIE has one
  patching,       // the loader must write it, which in read-only data is a text relocation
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
    Restriction{Machine::x86_64, R_X86_64_64, Needs::patching},
    Restriction{Machine::x86_64, R_X86_64_TPOFF32, Needs::program},
    Restriction{Machine::x86_64, R_X86_64_PC32, Needs::local_symbol},
    Restriction{Machine::aarch64, R_AARCH64_MOVW_UABS_G0_NC, Needs::fixed_address},
    Restriction{Machine::aarch64, R_AARCH64_ABS64, Needs::patching},
    Restriction{Machine::aarch64, R_AARCH64_ADR_PREL_PG_HI21, Needs::local_symbol},
};

bool is_preemptible(const Symbol& symbol, const SymbolState& state, const LinkerLine& line) {
  if (symbol.binding == Binding::local || state.hidden || state.binds_locally ||
      is_linker_defined(symbol.name, line))
    return false;
  const bool is_function = state.definition != nullptr && state.definition->type == STT_FUNC;
  return !is_function || !line.linker.has(Habit::uses_plt_for_addresses);
}

/// Null for a relocation that any output can have.
const Restriction* restriction_of(const Binary& object, const Relocation& relocation) {
  const auto* restriction = find_if(kRestrictions, [&](const Restriction& row) {
    return row.machine == object.machine && row.type == relocation.type;
  });
  const bool is_loaded = (object.sections[relocation.section].flags & SHF_ALLOC) != 0;
  return restriction == kRestrictions.end() || !is_loaded ? nullptr : restriction;
}

bool is_read_only(const Section& section) { return (section.flags & SHF_WRITE) == 0; }

bool may_matter(Needs needs, const Binary& object, const Relocation& relocation) {
  const Section& section = object.sections[relocation.section];
  if (needs == Needs::patching) return is_read_only(section) && section.name != ".eh_frame";
  return needs != Needs::local_symbol || object.symbols[relocation.symbol].binding != Binding::local;
}

/// Those for which some link would refuse the object, whatever its symbols are bound to.
std::set<Needs> read_needs(const Binary& object) {
  std::set<Needs> needs;
  // Nearly all are of a kind that is never refused, or of one that was seen before.
  std::bitset<std::ranges::max(kRestrictions, {}, &Restriction::type).type + 1> open;
  for (const Restriction& row : kRestrictions)
    open[row.type] = open[row.type] || row.machine == object.machine;
  for_each_relocation(object, [&](const Relocation& relocation) {
    if (relocation.type >= open.size() || !open[relocation.type]) return;
    const Restriction* restriction = restriction_of(object, relocation);
    if (restriction == nullptr || !may_matter(restriction->needs, object, relocation)) return;
    needs.insert(restriction->needs);
    open[relocation.type] = false;
  });
  return needs;
}

/// Most objects of a large link are settled by this, which reads their relocations once for all links.
bool may_be_refused(const Binary& object, const LinkerLine& line) {
  const bool shared = line.output_kind == OutputKind::shared;
  if (!shared && !line.pie) return false;
  return any_of(object.derived.get<std::set<Needs>>([&] { return read_needs(object); }), [&](Needs needs) {
    return needs == Needs::patching ? line.refuses_text_relocations : shared || needs == Needs::fixed_address;
  });
}

bool is_protected_data(const Symbol& symbol) {
  return symbol.type == STT_OBJECT && (symbol.other & 3) == STV_PROTECTED;
}

std::optional<NonPic> judge(const Binary& object, const Relocation& relocation, const HostLink& link,
                            const LinkerLine& line) {
  const Restriction* restriction = restriction_of(object, relocation);
  if (restriction == nullptr) return std::nullopt;
  const Section& section = object.sections[relocation.section];
  const Symbol& symbol = object.symbols[relocation.symbol];
  const SymbolState& state = link.state_of(symbol);
  const Symbol& target =
      symbol.binding == Binding::local || state.definition == nullptr ? symbol : *state.definition;
  const bool shared = line.output_kind == OutputKind::shared;
  const bool read_only = is_read_only(section);
  const bool is_constant = target.defined && target.section == 0 && !target.common &&
                           (&target == &symbol || state.file->lto != Lto::gimple);
  const bool is_absent_weak = !shared && !target.defined && symbol.binding == Binding::weak &&
                              line.linker.kind != LinkerKind::bfd && line.linker.kind != LinkerKind::lld;
  const bool moves = (shared || line.pie) && !is_constant && !is_absent_weak;

  bool forbidden = false;
  switch (restriction->needs) {
    case Needs::fixed_address:
      forbidden = moves;
      break;
    case Needs::patching:
      forbidden = moves && line.refuses_text_relocations && may_matter(Needs::patching, object, relocation);
      break;
    case Needs::program:
      forbidden = shared;
      break;
    case Needs::local_symbol:
      forbidden = shared && read_only && is_preemptible(symbol, state, line);
      break;
  }
  const bool is_protected =
      !shared && read_only && &target != &symbol && !state.defined_in_object() && is_protected_data(target);
  if (!forbidden && !is_protected) return std::nullopt;
  const bool is_named = target.type == STT_OBJECT || target.type == STT_FUNC || target.common;
  return NonPic{
      .file = &object,
      .relocation = relocation_name(object.machine, relocation.type),
      .symbol = std::string(symbol.name.empty() ? object.sections[symbol.section].name : symbol.name),
      .tolerated = !shared && !is_protected && is_named && line.linker.has(Habit::accepts_absolute_in_pie),
      .is_protected = is_protected};
}

}  // namespace

Files find_doubtful_lto(const HostLink& link, const LinkerLine& line) {
  const bool shared = line.output_kind == OutputKind::shared;
  const Files files = those_of(link.objects, [&](const Binary* object) {
    if (object->lto == Lto::bitcode || !line.compiles(*object) || (!shared && !line.pie)) return false;
    return none_of(read_gimple_options(*object), [&](const std::string& option) {
      return matches(shared ? "-fPIC -fpic" : "-fPI[CE] -fpi[ce]", option);
    });
  });
  return files;
}

std::vector<NonPic> find_non_pic(const HostLink& link, const LinkerLine& line, const LiveCode& live) {
  std::vector<NonPic> result;
  const auto is_protected = [](const auto& entry) {
    const SymbolState& state = entry.second;
    return state.file != nullptr && !state.defined_in_object() && is_protected_data(*state.definition);
  };
  const bool has_protected = any_of(link.symbols, is_protected) || any_of(link.versioned, is_protected);
  const auto is_in_doubt = [&](const Binary* object) {
    return !line.compiles(*object) && (has_protected || may_be_refused(*object, line));
  };
  prepare_on_all_cores(link.objects, is_in_doubt);
  for (const Binary* object : link.objects) {
    if (!is_in_doubt(object)) continue;
    std::optional<NonPic> worst;
    for (const Relocation& relocation : live.relocations_of(*object)) {
      if (std::optional<NonPic> fault = judge(*object, relocation, link, line)) worst = std::move(fault);
      if (worst && !worst->tolerated) break;
    }
    if (worst) result.push_back(std::move(*worst));
  }
  return result;
}

}  // namespace accdoctor
