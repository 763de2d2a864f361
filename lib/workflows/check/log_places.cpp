#include "workflows/check/log_places.h"

#include "logs/shell_line.h"
#include "support/error.h"
#include "support/system.h"

namespace accdoctor {

LogPlaces::LogPlaces(const Log& log, const Words& command, const Checker& checker)
    : log_(log), checker_(checker), command_(command), starts_{"."} {
  if (const std::string folder = folder_to_build(command); !folder.empty())
    starts_.insert(starts_.begin(), folder);
  if (!command.empty()) return;
  if (is_file(log.name)) add_unique(starts_, folder_of(log.name));
  starts_.emplace_back("build");
}

Words LogPlaces::folders_for(const Words& entered, const std::string& last) const {
  Words folders;
  const auto offer = [&](const std::string& folder) {
    if (is_folder(folder)) add_unique(folders, real_path(folder));
  };
  Words ways;
  for (const std::string& folder : entered) ways.push_back(in_folder(folder, last));
  ways.push_back(last);
  for (const std::string& way : ways) {
    for (const std::string& start : starts_) offer(in_folder(start, way));
    // The log of a CI job has that machine's paths.
    const Words parts = way.starts_with('/') && !is_folder(way) ? split(way, '/') : Words{};
    for (auto first = parts.begin(); first != parts.end(); ++first) offer(join({first, parts.end()}, "/"));
  }
  for (const std::string& start : starts_) offer(start);
  return folders;
}

const Build* LogPlaces::build_at(const std::string& folder) {
  const std::optional<std::string> root = find_build_root(folder);
  if (!root) return nullptr;
  const auto [entry, is_new] = builds_.try_emplace(*root);
  std::optional<Build>& build = entry->second;
  try {
    if (is_new) build = read_build(*root);
  } catch (const InputError&) {
    return nullptr;
  }
  return build ? &*build : nullptr;
}

bool LogPlaces::is_here(const PlacedLink& link) const {
  try {
    return absent_input(link, checker_).empty();
  } catch (const InputError&) {
    return false;
  }
}

std::optional<PlacedLink> LogPlaces::place(const Words& command, const Words& folders) {
  for (const std::string& folder : folders) {
    PlacedLink link{{folder, command}};
    link.build = build_at(folder);
    const std::string output = named_output(command);
    if (link.build != nullptr && !output.empty())
      link.target = link.build->owner_of(in_folder(folder, output));
    if (is_here(link) && (link.target == nullptr || !output.ends_with("/cmake_device_link.o"))) return link;
    // ninja has deleted the response file, and can tell what it held. A device link lacks the shared objects.
    if (link.target != nullptr && link.target->link && is_here(PlacedLink::of(*link.build, *link.target)))
      return PlacedLink::of(*link.build, *link.target);
    if (is_here(link)) return link;
  }
  return std::nullopt;
}

/// CMake's makefiles do not show their commands, but make names the target's build.make.
std::optional<PlacedLink> LogPlaces::failed_target(const Symptom& failure) {
  for (const std::string& folder : folders_for(failure.folders, "")) {
    const Build* build = build_at(folder);
    if (build == nullptr) continue;
    const BuildTarget* target = build->owner_of(in_folder(build->root, failure.name));
    if (target != nullptr && (target->link || target->device_link) &&
        is_here(PlacedLink::of(*build, *target)))
      return PlacedLink::of(*build, *target);
  }
  return std::nullopt;
}

std::vector<PlacedLink> LogPlaces::links_for(const Symptom& symptom) {
  constexpr size_t kMostNear = 3;
  std::vector<PlacedLink> links;
  if (std::optional<PlacedLink> own = command_.empty() ? std::nullopt : place(command_, {real_path(".")})) {
    own->is_trusted = own->link.words == command_;
    links.push_back(*own);
  }
  std::vector<const LoggedLink*> shown = log_.links_naming(symptom);
  const auto after = std::ranges::lower_bound(log_.links, symptom.line, {}, &LoggedLink::line);
  for (auto link = after; link != log_.links.begin() && std::cmp_less(after - link, kMostNear);)
    add_unique(shown, &*--link);
  for (const LoggedLink* link : shown) {
    const auto [entry, is_new] = placed_.try_emplace(link);
    std::optional<PlacedLink>& placed = entry->second;
    if (is_new) placed = place(link->command.words, folders_for(link->folders, link->command.folder));
    if (placed) links.push_back(*placed);
  }
  size_t left = kMostNear;
  for (const Symptom& failure : log_.failures) {
    if (failure.kind != Complaint::target_failed || failure.line < symptom.line) continue;
    if (std::optional<PlacedLink> link = failed_target(failure)) links.push_back(*link);
    if (--left == 0) break;
  }
  return links;
}

Words LogPlaces::files_for(const Symptom& symptom) const {
  Words names;
  if (!command_.empty() && command_.front().find('/') != std::string::npos) names.push_back(command_.front());
  // After a launcher such as srun, the first word that is a path is the program's.
  const auto program =
      find_if(command_, [](const std::string& word) { return word.starts_with("./") && is_file(word); });
  if (program != command_.end()) add_unique(names, *program);
  if (symptom.kind == Complaint::undefined_at_load && !symptom.other.empty())
    add_unique(names, symptom.other);
  if (!symptom.subject.empty()) add_unique(names, symptom.subject);
  if (!symptom.files.empty()) add_unique(names, symptom.files.front());
  Words files;
  for (const std::string& folder : folders_for(symptom.folders, "")) {
    for (const std::string& name : names) {
      if (is_file(in_folder(folder, name))) add_unique(files, path_within(in_folder(folder, name), "."));
    }
  }
  return files;
}

}  // namespace accdoctor
