#include <llvm/BinaryFormat/ELF.h>

#include "formats/device/image.h"
#include "resolver/elf/faults.h"
#include "toolchains/installations.h"

// Where the linker would put each piece of data, as the least and the most that can lie between it and the
// code.
namespace accdoctor {
namespace {

using namespace llvm::ELF;

constexpr uint64_t kReach = uint64_t{1} << 31;
// The linker's own tables, alignment and a program's first address.
constexpr uint64_t kSlack = uint64_t{32} << 20;
// Under -mcmodel=medium a larger variable lies apart from the rest.
constexpr uint64_t kLargeVariable = 65536;

/// In the order of the output, but that lld and mold put constants before the code.
enum class Region : uint8_t { code, constants, data, zeros, commons, large };

/// A section of an object, or a COMMON block.
struct Piece {
  const Binary* file = nullptr;
  std::string_view name;
  Region region = Region::code;
  uint64_t size = 0;
  uint64_t least = 0;
  uint64_t most = 0;
};

/// Nothing for what takes no room in the output's segments.
std::optional<Region> region_of(const Section& section) {
  if ((section.flags & SHF_ALLOC) == 0 || (section.flags & SHF_TLS) != 0) return std::nullopt;
  if ((section.flags & SHF_EXECINSTR) != 0) return Region::code;
  if ((section.flags & SHF_X86_64_LARGE) != 0) return Region::large;
  if ((section.flags & SHF_WRITE) == 0) return Region::constants;
  return section.type == SHT_NOBITS ? Region::zeros : Region::data;
}

/// .bss for .bss.grid.
std::string_view output_section(std::string_view name) { return name.substr(0, name.find('.', 1)); }

/// A quick bound, which spares nearly every link the rest.
bool may_overflow(const HostLink& link) {
  uint64_t total = kSlack;
  for (const Binary* object : link.objects) {
    for (const Section& section : object->sections)
      total += region_of(section) ? std::min(section.size, kReach) : 0;
    for (const Symbol& symbol : object->symbols) total += symbol.common ? std::min(symbol.size, kReach) : 0;
  }
  return total >= kReach;
}

class DataLayout {
 public:
  DataLayout(const HostLink& link, const LinkerLine& line, const LiveCode& live)
      : link_(link), line_(line), live_(live) {
    for (const Binary* object : link.objects) add_pieces(*object);
    place_pieces();
  }

  Overflow judge(bool relaxes) && {
    Outlook direct;
    Outlook relaxed;
    for (const Binary* object : link_.objects) {
      for (const FullRelocation& relocation : read_full_relocations(*object)) {
        const bool is_relaxed = relaxes && may_be_relaxed(*object, relocation);
        if (is_relaxed || is_direct(relocation.type))
          weigh(*object, relocation, is_relaxed ? relaxed : direct);
      }
    }
    direct.settle();
    relaxed.settle();
    // GNU ld gives up in a PIE. Whether the others do depends on their release.
    relaxed.is_certain &= line_.linker.kind == LinkerKind::bfd && line_.pie;
    const auto is_large = [](const auto& entry) { return entry.second->size > kLargeVariable; };
    const bool lacks_large_commons = !is_gnu() && any_of(commons_, is_large);
    direct.is_possible |= lacks_large_commons && contains(commons_, Region::large, [](const auto& entry) {
                            return entry.second->region;
                          });
    if (!direct.is_possible && !relaxed.is_possible) return {};
    Overflow overflow{.is_certain = direct.is_certain || relaxed.is_certain,
                      .is_by_relaxing = !direct.is_possible,
                      .lacks_large_commons = lacks_large_commons};
    for (const Binary* object : link_.objects) {
      if (small_model_.contains(object)) overflow.small_model_objects.push_back(object);
    }
    list_parts(overflow);
    return overflow;
  }

 private:
  struct Outlook {
    bool is_possible = false;
    bool is_certain = false;
    /// Whichever of these comes last has all the others before it.
    std::set<const Piece*> commons;

    void settle() {
      uint64_t total = 0;
      uint64_t largest = 0;
      for (const Piece* common : commons) {
        total += common->size;
        largest = std::max(largest, common->size);
      }
      is_certain |= total - largest >= kReach;
    }
  };

  [[nodiscard]] bool is_gnu() const {
    return line_.linker.kind == LinkerKind::bfd || line_.linker.kind == LinkerKind::gold;
  }

  static bool is_direct(uint32_t type) {
    return type == R_X86_64_PC32 || type == R_X86_64_32S || type == R_X86_64_32;
  }

  [[nodiscard]] bool may_be_relaxed(const Binary& object, const Relocation& relocation) const {
    const SymbolState& state = link_.state_of(object.symbols[relocation.symbol]);
    return (relocation.type == R_X86_64_GOTPCRELX || relocation.type == R_X86_64_REX_GOTPCRELX) &&
           (line_.output_kind == OutputKind::executable || state.hidden || state.binds_locally);
  }

  [[nodiscard]] bool is_kept(const Binary& object, uint32_t section) const {
    return !link_.is_discarded(object, section) && live_.keeps(object, {.section = section});
  }

  void add_pieces(const Binary& object) {
    for (uint32_t index = 0; index < object.sections.size(); ++index) {
      const Section& section = object.sections[index];
      std::optional<Region> region = region_of(section);
      if (region == Region::constants && section.type == SHT_NOBITS && line_.linker.kind == LinkerKind::bfd)
        region = Region::large;
      if (region && is_kept(object, index))
        sections_[{&object, index}] = &add({&object, section.name, *region, section.size});
    }
    for (const Symbol& symbol : object.symbols) {
      if (!symbol.common || link_.state_of(symbol).definition == nullptr ||
          !link_.state_of(symbol).definition->common)
        continue;
      Piece*& block = commons_[symbol.name];
      if (block == nullptr) block = &add({&object, symbol.name, Region::large});
      block->size = std::max(block->size, bounded(symbol.size));
      if (!symbol.large_common) block->region = Region::commons;
      if (!symbol.large_common && symbol.size > kLargeVariable) small_model_.insert(&object);
    }
  }

  /// So that no sum wraps round.
  static uint64_t bounded(uint64_t size) { return std::min(size, uint64_t{1} << 44); }

  Piece& add(Piece piece) {
    piece.size = bounded(piece.size);
    return pieces_.emplace_back(piece);
  }

  /// Whether all of one region lies between the code and another; nothing where that is not known.
  [[nodiscard]] std::optional<bool> is_between(Region one, Region other) const {
    const LinkerKind linker = line_.linker.kind;
    if (one == Region::code || (other == Region::constants && one == Region::constants)) return std::nullopt;
    if (one == Region::constants && !is_gnu()) return false;
    if (std::minmax(one, other) == std::minmax(Region::zeros, Region::commons)) {
      if (linker == LinkerKind::bfd) return one == Region::zeros;
      return linker == LinkerKind::lld ? std::optional(one == Region::commons) : std::nullopt;
    }
    return one == other ? std::nullopt : std::optional(one < other);
  }

  void place_pieces() {
    std::map<Region, uint64_t> totals;
    std::map<std::pair<Region, std::string_view>, uint64_t> output_sizes;
    const auto output_of = [](const Piece& piece) {
      return std::pair(piece.region, piece.name.starts_with('.') ? output_section(piece.name) : piece.name);
    };
    for (Piece& piece : pieces_) {
      totals[piece.region] += piece.size;
      // The sections of one name keep the order of their files.
      piece.least = piece.most = output_sizes[output_of(piece)];
      output_sizes[output_of(piece)] += piece.size;
    }
    for (Piece& piece : pieces_) {
      if (piece.region == Region::constants && !is_between(Region::constants, Region::data).value_or(true)) {
        piece.least = 0;
        piece.most = totals[Region::constants] - piece.size;
        continue;
      }
      for (const auto& [region, total] : totals) {
        const std::optional<bool> between = is_between(region, piece.region);
        const uint64_t size = total - (region == piece.region ? output_sizes[output_of(piece)] : 0);
        // Under --gc-sections a COMMON block may go unseen.
        if (between.value_or(false) && (region != Region::commons || !line_.gc_sections)) piece.least += size;
        if (between.value_or(true)) piece.most += size;
      }
    }
  }

  void weigh(const Binary& object, const FullRelocation& relocation, Outlook& outlook) {
    const auto user = sections_.find({&object, relocation.section});
    if (user == sections_.end() || user->second->region != Region::code) return;
    const Symbol& symbol = object.symbols[relocation.symbol];
    const SymbolState& state = link_.state_of(symbol);
    const bool is_own = symbol.binding == Binding::local;
    if (!is_own && !state.defined_in_object()) return;
    const Symbol& target = is_own ? symbol : *state.definition;
    const auto section = sections_.find({is_own ? &object : state.file, target.section});
    const auto common = target.common ? commons_.find(target.name) : commons_.end();
    if (section == sections_.end() && common == commons_.end()) return;
    const Piece& piece = common == commons_.end() ? *section->second : *common->second;
    // GNU ld leaves a large variable's address in the GOT.
    const bool stays_in_got = !is_direct(relocation.type) && line_.linker.kind == LinkerKind::bfd;
    if (piece.region == Region::code || (piece.region == Region::large && stays_in_got)) return;

    const uint64_t offset =
        bounded(target.common ? 0 : target.value) + bounded(std::max<int64_t>(relocation.addend, 0));
    const uint64_t reach = relocation.type == R_X86_64_32 ? 2 * kReach : kReach;
    if (is_direct(relocation.type) &&
        (target.size > kLargeVariable || (is_own && piece.size > kLargeVariable)))
      small_model_.insert(&object);
    outlook.is_possible |= piece.most + offset + kSlack >= reach;
    outlook.is_certain |= piece.least + offset >= reach;
    if (target.common && reach == kReach) outlook.commons.insert(&piece);
  }

  void list_parts(Overflow& overflow) {
    for (const auto& [name, block] : commons_) overflow.parts.push_back({name, block->file, block->size});
    std::map<const Piece*, uint64_t> named;
    for (const Binary* object : link_.objects) {
      for (const Symbol& symbol : object->symbols) {
        const auto section = sections_.find({object, symbol.section});
        if (!symbol.is_data() || symbol.size <= kLargeVariable || section == sections_.end()) continue;
        overflow.parts.push_back({symbol.name, object, symbol.size});
        named[section->second] += symbol.size;
        if (section->second->region != Region::large) add_unique(overflow.small_model_objects, object);
      }
    }
    for (const Piece& piece : pieces_) {
      overflow.total += piece.size;
      if (piece.name.starts_with('.') || piece.name == kRdcSection) {
        overflow.parts.push_back({piece.name, piece.file, piece.size - std::min(piece.size, named[&piece]),
                                  is_device_section(piece.name)});
      }
    }
    std::erase_if(overflow.parts, [](const Overflow::Part& part) { return part.size <= kLargeVariable; });
    std::ranges::stable_sort(overflow.parts, std::greater{}, &Overflow::Part::size);
  }

  const HostLink& link_;
  const LinkerLine& line_;
  const LiveCode& live_;
  std::deque<Piece> pieces_;
  std::map<std::pair<const Binary*, uint32_t>, Piece*> sections_;
  std::map<std::string_view, Piece*> commons_;
  std::set<const Binary*> small_model_;
};

}  // namespace

Overflow find_overflow(const HostLink& link, const LinkerLine& line, const LiveCode& live,
                       const LinkPlan& plan, DriverQueries& queries) {
  if (link.objects.empty() || link.objects.back()->machine != Machine::x86_64 || !may_overflow(link))
    return {};
  const auto has_option = [&](std::string_view patterns) {
    return any_of(plan.linker_words, [&](const LinkerWord& word) { return matches(patterns, word.text); });
  };
  const LinkerKind linker = line.linker.kind;
  // From release 2.45 on, GNU ld too leaves an address in the GOT where it would not fit.
  const bool keeps_got = linker == LinkerKind::gold || gnu_ld_release(line.linker, queries) >= Version{2, 45};
  const bool relaxes = linker == LinkerKind::mold || (!keeps_got && !has_option("--no-relax -no-relax"));
  Overflow overflow = DataLayout(link, line, live).judge(relaxes);
  // Each of these may give another order.
  if (has_option("-T* --script* --sort-section* --section-start* --symbol-ordering-file*"))
    overflow.is_certain = false;
  return overflow;
}

}  // namespace accdoctor
