#include "link/doubts.h"

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "names/symbol_name.h"
#include "support/lists.h"

namespace accdoctor {
namespace {

template <class Predicate>
void excuse(Link& link, GapKind kind, std::string_view reason, const Predicate& is_excused) {
  Words names;
  std::erase_if(link.unresolved, [&](const Unresolved& symbol) {
    if (!is_excused(symbol)) return false;
    names.emplace_back(symbol.name);
    return true;
  });
  if (!names.empty())
    link.gaps.push_back(
        {kind, link.output, fmt::format("nothing defines {}, but {}", listing(names), reason)});
}

/// Whether an archive that stands before its users lists the symbol, or any does where --wrap is in play.
bool was_offered(const Link& link, const LinkerLine& line, const Unresolved& symbol) {
  for (const Input& input : link.inputs) {
    const Files parts = input.file->parts();
    const auto is_user = [&](const Binary* part) { return contains(symbol.users, part); };
    const auto offers = [&](const Binary* part) {
      return part->defines(symbol.name) && (!part->needs_lto() || part->indexed);
    };
    if (input.is_searched() && std::ranges::any_of(parts, offers)) return true;
    if (std::ranges::any_of(parts, is_user) && !contains(line.wrapped, symbol.name)) break;
  }
  return false;
}

/// GNU ld and gold quote a symbol; lld and mold end the line with it.
bool complains_of(std::string_view complaint, std::string_view symbol) {
  const std::string name = demangle(symbol);
  return std::ranges::any_of(
      std::array{"`" + name + "'", "'" + name + "'", ": " + name + "\n"},
      [&](const std::string& form) { return complaint.find(form) != std::string_view::npos; });
}

/// By defining a symbol itself, a source file can keep an archive member or a shared library out of the link.
void drop_what_sources_may_settle(Link& link) {
  const auto is_member = [](const Binary* file) { return !file->member.empty(); };
  excuse(link, GapKind::doubt, "the sources may make the archive members that use them needless",
         [&](const Unresolved& symbol) { return std::ranges::all_of(symbol.users, is_member); });
  std::erase_if(link.unresolved, [](const Unresolved& symbol) { return symbol.name == "main"; });
  std::erase_if(link.duplicates, [&](const Duplicate& duplicate) {
    return std::ranges::any_of(duplicate.definers, is_member);
  });
  std::erase_if(link.non_pic, [&](const NonPic& object) { return is_member(object.file); });
  std::erase_if(link.tls_conflicts, [&](const TlsConflict& conflict) {
    return is_member(conflict.plain_in) || is_member(conflict.thread_local_in);
  });
  std::erase_if(link.version_faults, [](const VersionFault& fault) { return fault.version.empty(); });
  std::erase_if(link.missing_libraries, [&](const MissingLibrary& missing) {
    if (missing.needed_by == nullptr) return false;
    link.gaps.push_back({GapKind::remark, missing.needed_by->name(),
                         fmt::format("may need {}, which the loader cannot find; that depends on the sources",
                                     missing.name)});
    return true;
  });
}

}  // namespace

void drop_doubtful_faults(Link& link, const LinkerLine& line, std::string_view complaint) {
  std::erase_if(link.unresolved, [&](const Unresolved& symbol) {
    const Runtime* owner = link.plan.assumed_runtimes.empty() ? nullptr : link.runtime_of(symbol);
    return owner != nullptr && contains(link.plan.assumed_runtimes, owner->id);
  });
  // GNU ld and mold then give the symbol the address 0, and the program loads.
  const bool fills_in = line.linker.kind == LinkerKind::bfd || line.linker.kind == LinkerKind::mold;
  if (line.allow_undefined && link.output_kind == OutputKind::executable && fills_in) {
    excuse(link, GapKind::remark, "an option of the command may excuse that",
           [](const Unresolved& symbol) { return !symbol.users.front()->is_linked(); });
  }
  excuse(link, GapKind::doubt, "mold leaves the reference weak, as its first user has it; a call would crash",
         [](const Unresolved& symbol) { return symbol.made_weak; });
  if (line.linker.has(Habit::forgets_offered_symbols)) {
    excuse(link, GapKind::doubt,
           "an old lld gives it the address 0, having taken it for an archive's (one built with GCC's -flto, "
           "or for __real_); a call would crash",
           [&](const Unresolved& symbol) {
             return symbol.private_in == nullptr && symbol.version.empty() &&
                    !symbol.users.front()->is_linked() && was_offered(link, line, symbol);
           });
  }
  // Nothing but a library could define a runtime's symbols, and code that calls them is rarely dead.
  excuse(link, GapKind::doubt, "link-time optimisation may remove the calls", [&](const Unresolved& symbol) {
    return symbol.in_doubt && link.runtime_of(symbol) == nullptr && !complains_of(complaint, symbol.name);
  });
  if (std::ranges::find(link.gaps, GapKind::unread_input, &Gap::kind) != link.gaps.end())
    drop_what_sources_may_settle(link);
}

}  // namespace accdoctor
