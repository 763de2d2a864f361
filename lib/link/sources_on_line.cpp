#include "link/sources_on_line.h"

#include <algorithm>

#include <fmt/format.h>

namespace accdoctor {

void drop_what_sources_may_settle(Link& link) {
  if (std::ranges::find(link.gaps, GapKind::unread_input, &Gap::kind) == link.gaps.end()) return;
  const auto is_member = [](const Binary* file) { return !file->member.empty(); };
  Words needs;
  std::erase_if(link.unresolved, [&](const Unresolved& symbol) {
    const bool only_members = std::ranges::all_of(symbol.users, is_member);
    if (only_members) needs.emplace_back(symbol.name);
    return only_members || symbol.name == "main";
  });
  if (!needs.empty()) {
    link.gaps.push_back(
        {GapKind::doubt, link.output,
         fmt::format(
             "nothing defines {}, but the sources may make the archive members that use them needless",
             listing(needs))});
  }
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

}  // namespace accdoctor
