#include <algorithm>

#include <fmt/format.h>

#include "rules/diagnosis.h"
#include "rules/library_fixes.h"
#include "rules/rules.h"
#include "support/system.h"

namespace accdoctor {
namespace {

std::optional<Fix> drop_repeated_file(const Link& link, const Binary& file) {
  std::vector<const Input*> mentions;
  for (const Input& input : link.inputs) {
    const bool is_it = input.file->kind == (file.member.empty() ? file.kind : FileKind::archive) &&
                       is_same_file(input.file->path, file.path);
    if (is_it && input.argument) mentions.push_back(&input);
  }
  if (mentions.size() < 2) return std::nullopt;
  // Of an archive's mentions, one under --whole-archive brings all that the others do.
  const Input* kept = *std::ranges::min_element(mentions, {}, &Input::is_searched);
  LinkEdit edit;
  for (const Input* mention : mentions) {
    if (mention == kept) continue;
    if (mention->argument == kept->argument || !names_one_file(link, *mention)) return std::nullopt;
    edit.removed.push_back(mention->argument.value_or(0));
  }
  return Fix{.description = fmt::format("name {} only once", file.path), .edit = edit};
}

Fix choose_fix(const Diagnosis& diagnosis, const Files& definers, const Finding& finding) {
  const bool is_one_file = is_same_file(definers.front()->path, definers.back()->path) &&
                           definers.front()->member == definers.back()->member;
  if (std::optional<Fix> fix =
          is_one_file ? drop_repeated_file(diagnosis.link, *definers.front()) : std::nullopt)
    return *fix;
  if (diagnosis.link.plan.nvhpc && matches("f90main.o */f90main.o", definers.front()->path)) {
    return {.description = "add -Mnomain to the link, which leaves out the main of the Fortran driver",
            .confidence = Confidence::documented,
            .edit = LinkEdit{.flags = {"-Mnomain"}}};
  }
  return {.kind = FixKind::source,
          .description = fmt::format(
              "keep one definition of {}: link only one of these files or, if a header defines it, "
              "declare it there as inline or extern",
              symbol_listing(finding))};
}

/// --whole-archive that is left on takes in the driver's own libraries, some of which it names twice.
void report_open_whole_archive(Diagnosis& diagnosis) {
  const std::vector<Input>& inputs = diagnosis.link.inputs;
  const auto is_swallowed = [&](const Binary* file) {
    return std::ranges::any_of(inputs, [&](const Input& input) {
      return !input.argument && input.mode.whole_archive && !file->member.empty() &&
             input.file->path == file->path;
    });
  };
  Finding finding{
      .message = "is linked with --whole-archive left on, so the driver's own libraries are taken whole",
      .files = {diagnosis.link.output}};
  for (const Duplicate* duplicate : take(diagnosis.duplicates, [&](const Duplicate* one) {
         return std::ranges::any_of(one->definers, is_swallowed);
       })) {
    finding.symbols.push_back({.name = std::string(duplicate->name)});
  }
  if (finding.symbols.empty()) return;
  finding.fixes = add_to_link(diagnosis, {},
                              {.libraries = {spell_for_linker(diagnosis.syntax(), {"--no-whole-archive"})}},
                              Confidence::derived);
  diagnosis.findings.push_back(std::move(finding));
}

}  // namespace

void duplicate_symbol(Diagnosis& diagnosis) {
  report_open_whole_archive(diagnosis);
  const auto definers_of = [](const Duplicate* duplicate) {
    // An archive that is linked twice is one cause, whichever member it is.
    const Binary* first = duplicate->definers.front();
    return std::optional(first == duplicate->definers.back() ? Words{first->path}
                                                             : names_of(duplicate->definers));
  };
  for (const auto& group : take_groups(diagnosis.duplicates, definers_of)) {
    const Files& definers = group.symptoms.front()->definers;
    Finding finding{.files = names_of({definers.rbegin(), definers.rend()})};
    for (const Duplicate* duplicate : group.symptoms)
      finding.symbols.push_back({.name = std::string(duplicate->name)});
    finding.message = finding.files.size() == 1
                          ? "is linked twice, so its symbols are defined twice"
                          : fmt::format("defines {}, and so does {}", symbol_listing(finding),
                                        listing({finding.files.begin() + 1, finding.files.end()}));
    finding.fixes.push_back(choose_fix(diagnosis, definers, finding));
    diagnosis.findings.push_back(std::move(finding));
  }
}

}  // namespace accdoctor
