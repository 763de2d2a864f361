#include <fmt/format.h>

#include "rules/diagnosis.h"
#include "rules/rules.h"

namespace accdoctor {
namespace {

std::optional<Fix> drop_repeated_file(const Link& link, const Binary& file) {
  std::vector<size_t> arguments;
  for (const Input& input : link.inputs) {
    if (input.file == &file && input.argument) arguments.push_back(*input.argument);
  }
  if (arguments.size() < 2 || arguments.front() == arguments.back()) return std::nullopt;
  return Fix{.description = fmt::format("name {} only once", file.path),
             .edit = LinkEdit{.removed = {arguments.begin() + 1, arguments.end()}}};
}

Fix choose_fix(const Diagnosis& diagnosis, const Files& definers, const Finding& finding) {
  if (std::optional<Fix> fix = drop_repeated_file(diagnosis.link, *definers.front())) return *fix;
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

}  // namespace

void duplicate_symbol(Diagnosis& diagnosis) {
  const auto definers_of = [](const Duplicate* duplicate) { return std::optional(duplicate->definers); };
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
