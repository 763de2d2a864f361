#include <unordered_map>

#include "rules/all.h"
#include "rules/diagnosis.h"
#include "support/system.h"
#include "toolchains/gnu/gnu.h"
#include "toolchains/link_fixes.h"

namespace accdoctor {
namespace {

/// For each open symbol, the first library on the line that defines it but was passed over.
std::unordered_map<std::string_view, const Input*> passed_over(const Diagnosis& diagnosis) {
  std::unordered_map<std::string_view, const Input*> result;
  for (const Unresolved* symbol : diagnosis.host) result[symbol->name] = nullptr;
  const std::set<const Binary*> in_output(diagnosis.link.objects.begin(), diagnosis.link.objects.end());
  for (const Input& input : diagnosis.link.inputs) {
    if (input.file->kind == FileKind::shared && input.used) continue;
    for (const Binary* part : input.file->parts()) {
      if (in_output.contains(part) || (!part->is_linked() && !input.is_searched())) continue;
      for (const Symbol& symbol : part->symbols) {
        const auto entry = symbol.is_offered() ? result.find(symbol.name) : result.end();
        if (entry != result.end() && entry->second == nullptr) entry->second = &input;
      }
    }
  }
  return result;
}

Fix reorder(const Diagnosis& diagnosis, const Input& library) {
  const std::string spelling = diagnosis.link.spelling_of(library);
  // Under -Bstatic the same -l at the end of the line could find another file.
  const bool by_name = spelling != library.file->path && !library.mode.static_only;
  Remedies remedies{by_name ? Remedy(AddLibrary{spelling.substr(2)}) : AddFile{library.file->path}};
  // A library that already serves earlier files must stay where it is, or libraries that need each other
  // would change places for ever.
  const auto is_used_twin = [&](const Input& input) {
    return input.argument == library.argument && input.used;
  };
  if (library.argument && names_one_file(diagnosis.link, library) &&
      none_of(diagnosis.link.inputs, is_used_twin)) {
    remedies.emplace_back(DropArgument{*library.argument, true});
  }

  return {.description = fmt::format("{} {} after the files that use it",
                                     remedies.size() == 1 ? "repeat" : "move", spelling),
          .remedies = remedies};
}

/// Where each file first stands on the line, by its real path.
using Places = std::unordered_map<std::string, const Input*>;

/// No order would help: the linker does not count the need of these users.
bool is_unseen_need(const Link& link, const Places& places, const Input& library,
                    const HostSymbols& symbols) {
  const auto is_named = [&](const Binary* user) {
    return user->is_linked() ? places.contains(real_path(user->path)) : user->path != kOffloadImageTitle;
  };
  const bool only_for_objects =
      library.file->kind == FileKind::shared && link.plan.linker.kind != LinkerKind::bfd;
  // Under LTO GNU ld learns of some needs too late, even of files that stand before the library.
  const auto stands_before = [&](const Binary* user) {
    const auto first = places.find(real_path(user->path));
    return first != places.end() && first->second <= &library;
  };
  const bool asked_late = all_of(users_of(symbols), stands_before);
  return only_for_objects || asked_late || none_of(users_of(symbols), is_named);
}

void explain_unseen_need(const Diagnosis& diagnosis, const Input& library, const HostSymbols& symbols,
                         Finding& finding) {
  const std::string spelling = diagnosis.link.spelling_of(library);
  finding.message = says("needs {}, which is in the link command, but is dropped", spelling);
  Remedies remedies;
  if (library.file->kind == FileKind::shared) {
    finding.details.push_back(fmt::format(
        "With --as-needed, which some drivers add, {} drops a shared library that no object needs.",
        diagnosis.link.plan.linker.name()));
    remedies = {keep_library(spelling, true)};
    // mold reads a library only at its first mention.
    if (library.argument && names_one_file(diagnosis.link, library))
      remedies.emplace_back(DropArgument{*library.argument, true});
  } else {
    finding.details.emplace_back(
        "The linker learns of that need too late to take an archive member: from a library that the command "
        "does not name or, under LTO, after the compilation.");
    Words options;
    for (const Unresolved* symbol : symbols) options.push_back("--undefined=" + std::string(symbol->name));
    remedies = {AddOptions{options, Receiver::linker}};
  }
  finding.fixes = add_to_link(diagnosis.link, {}, remedies);
  if (remedies.size() > 1) finding.fixes.front().description += ", in place of " + spelling;
}

void link_order(Diagnosis& diagnosis) {
  if (diagnosis.link.subject != Subject::command || diagnosis.host.empty()) return;
  const auto definers = passed_over(diagnosis);
  const auto too_early = [&](const Unresolved* symbol) {
    const Input* input = definers.at(symbol->name);
    if (input == nullptr || symbol->private_in != nullptr || !diagnosis.sees_definers_of(*symbol))
      return static_cast<const Input*>(nullptr);
    return (symbol->hidden && input->file->kind == FileKind::shared) || !symbol->version.empty() ? nullptr
                                                                                                 : input;
  };
  const auto groups = take_groups(diagnosis.host, too_early);
  if (groups.empty()) return;
  Places places;
  for (const Input& input : diagnosis.link.inputs) places.try_emplace(real_path(input.file->path), &input);
  for (const auto& [library, symbols] : groups) {
    Finding finding = diagnosis.about(symbols);
    add_files(finding, {library->file});
    if (is_unseen_need(diagnosis.link, places, *library, symbols)) {
      explain_unseen_need(diagnosis, *library, symbols, finding);
      diagnosis.findings.push_back(std::move(finding));
      continue;
    }
    finding.message =
        says("needs {}, which comes too early in the link command", diagnosis.link.spelling_of(*library));
    finding.details.push_back(
        library->file->kind == FileKind::archive
            ? fmt::format("An archive supplies only the files before it, and {} comes before this one.",
                          library->file->path)
            : fmt::format("With --as-needed, which some drivers add silently, the linker drops a shared "
                          "library that no earlier file needs. It has dropped {}.",
                          library->file->path));
    finding.fixes.push_back(reorder(diagnosis, *library));
    diagnosis.findings.push_back(std::move(finding));
  }
}

}  // namespace

const Rule kLinkOrder{.id = "link-order", .from_files = link_order, .only_adds = true};

}  // namespace accdoctor
