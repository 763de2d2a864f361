#include "abi/symbol_name.h"
#include "resolver/resolve.h"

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
    link.gaps.push_back({kind, link.output, fmt::format("lacks {}, but {}", listing(names), reason)});
}

/// Whether an archive that stands before its users lists the symbol, or any does where --wrap is in play.
bool was_offered(const Link& link, const LinkerLine& line, const Unresolved& symbol) {
  for (const Input& input : link.inputs) {
    const Files parts = input.file->parts();
    const auto is_user = [&](const Binary* part) { return contains(symbol.users, part); };
    const auto offers = [&](const Binary* part) {
      return part->defines(symbol.name) && (!part->needs_lto() || part->indexed);
    };
    if (input.is_searched() && any_of(parts, offers)) return true;
    if (any_of(parts, is_user) && !contains(line.wrapped, symbol.name)) break;
  }
  return false;
}

template <class Predicate>
void mark_null(Link& link, std::string_view why, const Predicate& is_null) {
  for (Unresolved& symbol : link.unresolved) {
    if (!symbol.why_null.empty() || !is_null(symbol)) continue;
    symbol.why_null = why;
    symbol.stops_link = false;
  }
}

/// What the real linker misses lies in nothing that the model could not read, and the rest may.
void close_gaps(Link& link, const std::set<std::string>& missed) {
  const auto hides_symbols = [](const Gap& gap) { return gap.hides_symbols() && !gap.message.empty(); };
  if (std::erase_if(link.gaps, hides_symbols) == 0) return;
  std::erase_if(link.unresolved,
                [&](const Unresolved& symbol) { return !missed.contains(comparable(symbol.name)); });
  std::erase_if(link.missing_libraries, [](const MissingLibrary& library) { return !library.stops_link; });
}

/// By defining a symbol itself, a source file can keep an archive member or a shared library out of the link.
void drop_what_sources_may_settle(Link& link) {
  const auto is_member = [](const Binary* file) { return !file->member.empty(); };
  excuse(link, GapKind::doubt, "the sources may make the archive members that use them needless",
         [&](const Unresolved& symbol) { return all_of(symbol.users, is_member); });
  std::erase_if(link.unresolved, [](const Unresolved& symbol) { return symbol.name == "main"; });
  std::erase_if(link.duplicates,
                [&](const Duplicate& duplicate) { return any_of(duplicate.definers, is_member); });
  std::erase_if(link.non_pic, [&](const NonPic& object) { return is_member(object.file); });
  std::erase_if(link.tls_conflicts, [&](const TlsConflict& conflict) {
    return is_member(conflict.plain_in) || is_member(conflict.thread_local_in);
  });
  std::erase_if(link.version_faults, [](const VersionFault& fault) { return fault.version.empty(); });
  std::erase_if(link.missing_libraries, [&](const MissingLibrary& missing) {
    if (missing.needed_by == nullptr) return false;
    link.gaps.push_back({GapKind::doubt, missing.needed_by->name(),
                         fmt::format("may need {}, which the loader cannot find; that depends on the sources",
                                     missing.name)});
    return true;
  });
}

}  // namespace

void drop_doubtful_faults(Link& link, const LinkerLine& line, const std::set<std::string>& missed,
                          bool was_refused) {
  const auto is_missed = [&](const Unresolved& symbol) {
    return !missed.empty() && missed.contains(comparable(symbol.name));
  };
  if (was_refused) close_gaps(link, missed);
  std::erase_if(link.unresolved, [&](const Unresolved& symbol) {
    const Runtime* owner = link.plan.assumed_runtimes.empty() ? nullptr : link.runtime_of(symbol);
    return owner != nullptr && contains(link.plan.assumed_runtimes, owner->id) &&
           !(was_refused && is_missed(symbol));
  });
  // GNU ld and mold then give the symbol the address 0, and the program loads.
  const bool fills_in = line.linker.kind == LinkerKind::bfd || line.linker.kind == LinkerKind::mold;
  if (line.allow_undefined && link.output_kind == OutputKind::executable && fills_in) {
    mark_null(link, "An option of the command lets it link all the same",
              [](const Unresolved& symbol) { return !symbol.users.front()->is_linked(); });
  }
  mark_null(link, "mold leaves the reference weak, as its first user has it",
            [](const Unresolved& symbol) { return symbol.made_weak; });
  if (line.linker.has(Habit::forgets_offered_symbols)) {
    mark_null(
        link,
        "An old lld links it, having taken it for an archive's (one built with GCC's -flto, or for __real_)",
        [&](const Unresolved& symbol) {
          return symbol.private_in == nullptr && symbol.version.empty() &&
                 !symbol.users.front()->is_linked() && was_offered(link, line, symbol);
        });
  }
  // Nothing but a library could define a runtime's symbols, and code that calls them is rarely dead.
  excuse(link, GapKind::doubt, "link-time optimisation may remove the calls", [&](const Unresolved& symbol) {
    return symbol.in_doubt && link.runtime_of(symbol) == nullptr && !is_missed(symbol);
  });
  if (contains(link.gaps, GapKind::unread_input, &Gap::kind)) drop_what_sources_may_settle(link);
}

}  // namespace accdoctor
