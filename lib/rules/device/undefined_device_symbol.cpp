#include <fmt/format.h>

#include "rules/diagnosis.h"
#include "rules/rules.h"
#include "support/lists.h"

namespace accdoctor {
namespace {

std::string hint_for(const DeviceSymbolInLink& symbol) {
  const std::string& name = symbol.reference->name;

  if (matches("_[a-z]*_1[67]", name))
    return fmt::format("{} is a Fortran module's data, which needs !$acc declare create in that module.",
                       name);
  const SymbolName wanted = parse_symbol_name(name);
  for (const DeviceDefinition& definition : symbol.link->definitions) {
    const SymbolName defined = parse_symbol_name(definition.name);
    if (definition.kind == DeviceKind::kernel && relate(wanted, defined) != Relation::unrelated) {
      return fmt::format(
          "{} in {} is a kernel: it can be launched, but not called, and no bind changes that.",
          demangle(definition.name), definition.file->name());
    }
    if (is_near_spelling(wanted.base, defined.base)) {
      return fmt::format("Nearest to {}: {} in {}.", demangle(name), demangle(definition.name),
                         definition.file->name());
    }
  }
  return "";
}

}  // namespace

void undefined_device_symbol(Diagnosis& diagnosis) {
  constexpr size_t kMostHints = 10;
  const auto link_of = [](const DeviceSymbolInLink& symbol) { return symbol.link; };
  for (const auto& [device, symbols] : take_groups(diagnosis.device, link_of)) {
    Finding finding = Diagnosis::about(symbols);
    for (size_t i = 0; i < std::min(symbols.size(), kMostHints); ++i) {
      if (const std::string hint = hint_for(symbols[i]); !hint.empty()) add_unique(finding.details, hint);
    }
    if (device->has_known_libraries() && diagnosis.sees_device_code()) {
      finding.message = fmt::format("uses {} on the device, which nothing defines", symbol_listing(finding));
      finding.fixes.push_back(
          {.description =
               "add the object or static library with its device code to the link; a static or inline "
               "function cannot be called from another file",
           .confidence = Confidence::documented});
    } else {
      finding.severity = Severity::note;
      if (diagnosis.link.subject != Subject::loose_files) finding.bearing = Bearing::doubt;
      finding.message =
          fmt::format("leaves {} to device code that was not read", counted(symbols.size(), "device symbol"));
    }
    diagnosis.findings.push_back(std::move(finding));
  }
}

}  // namespace accdoctor
