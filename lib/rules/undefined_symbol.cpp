#include <fmt/format.h>

#include "rules/diagnosis.h"
#include "rules/rules.h"
#include "support/lists.h"

namespace accdoctor {
namespace {

bool lacks_nvhpc_runtime(const Finding& finding) {
  return finding.rule == "missing-runtime" &&
         std::ranges::any_of(finding.symbols, [](const FindingSymbol& symbol) {
           const Runtime* owner = runtime_of(symbol.name, false);
           return owner != nullptr && owner->supplier == Supplier::nvhpc_driver;
         });
}

std::string hint_for(Diagnosis& diagnosis, const Unresolved& symbol) {
  if (symbol.name == "main" || symbol.name == "MAIN_")
    return "No input has a main program. For a library, add -shared.";
  if (symbol.name.starts_with("_ZTV")) {
    return fmt::format(
        "The {} goes with the class's first virtual function that is not inline: define that one.",
        demangle(symbol.name));
  }
  const Runtime* owner = diagnosis.link.runtime_of(symbol);
  if (owner != nullptr && matches(owner->symbols, symbol.name) && diagnosis.sees_everything()) {
    return fmt::format(
        "{} is not in the lib{} that is linked: the code was compiled for another release of it.",
        symbol.name, split(owner->libraries, ' ').front());
  }
  Words nearest;
  for (const Definition* definition :
       diagnosis.definitions().nearest_to(diagnosis.definitions().parse(symbol.name))) {
    nearest.push_back(fmt::format("{} in {}", demangle(definition->name.symbol), definition->file->name()));
  }
  return nearest.empty() ? "" : fmt::format("Nearest to {}: {}.", demangle(symbol.name), listing(nearest));
}

}  // namespace

void undefined_symbol(Diagnosis& diagnosis) {
  constexpr size_t kMostHints = 10;
  const Link& link = diagnosis.link;
  // A routine that is missing on both sides has one cause, which a device rule has named.
  for (const Finding& finding : diagnosis.findings) {
    if (finding.severity == Severity::note) continue;
    for (const FindingSymbol& named : finding.symbols) {
      std::erase_if(diagnosis.host,
                    [&](const Unresolved* symbol) { return named.on_device && symbol->name == named.name; });
    }
  }
  if (diagnosis.host.empty() || diagnosis.lacks({GapKind::missing_library})) return;

  const HostSymbols symbols = std::exchange(diagnosis.host, {});
  Finding finding = diagnosis.about(symbols);
  for (size_t i = 0; i < std::min(symbols.size(), kMostHints); ++i) {
    const bool source_may_have_main = symbols[i]->name == "main" && !diagnosis.sees_user_code();
    if (const std::string hint = hint_for(diagnosis, *symbols[i]); !hint.empty() && !source_may_have_main)
      add_unique(finding.details, hint);
  }
  if (!diagnosis.sees_everything()) {
    finding.severity = Severity::note;
    finding.message = fmt::format("leaves {} to files that were not read", counted(symbols.size(), "symbol"));
  } else {
    finding.message = fmt::format("uses {}, which nothing defines", symbol_listing(finding));
    finding.fixes.push_back(
        {.description = "add the object or library that defines it to the link, or correct the name",
         .confidence = Confidence::documented});
    if (std::ranges::any_of(diagnosis.findings, lacks_nvhpc_runtime)) {
      finding.details.emplace_back("NVHPC's libraries, which are missing too, may define some of these.");
    }
    if (finding.fails_at == Stage::load && link.output_kind == OutputKind::shared) {
      finding.severity = Severity::warning;
      finding.details.emplace_back(
          "A plugin may leave symbols to the program that loads it. If this is one, check the program.");
    }
  }
  diagnosis.findings.push_back(std::move(finding));
}

}  // namespace accdoctor
