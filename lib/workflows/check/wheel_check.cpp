#include "resolver/python/imports.h"
#include "resolver/python/wheel.h"
#include "rules/rules.h"
#include "support/error.h"
#include "workflows/check/checker.h"

namespace accdoctor {
namespace {

void give_own_names(Finding& finding, const UnpackedWheel& wheel) {
  const auto rename = [&](std::string& text) { text = wheel.with_own_names(std::move(text)); };
  rename(finding.message.text);
  for (Words* texts : {&finding.message.facts, &finding.details, &finding.files, &finding.lacks})
    std::ranges::for_each(*texts, rename);
  for (FindingSymbol& symbol : finding.symbols) {
    for (Place& place : symbol.referenced_by) rename(place.file);
  }
  for (Fix& fix : finding.fixes) {
    rename(fix.description);
    // No command can name a file in the wheel.
    if (wheel.with_own_names(fix.snippet) != fix.snippet) fix.snippet.clear();
  }
}

/// pip would install those first, and they may bring what is missing.
void excuse_until_installed(Finding& finding, const Words& requirements) {
  if (requirements.empty() || finding.rule != &kLibraryNotFound || !is_fault(finding)) return;
  finding.severity = Severity::note;
  finding.bearing = Bearing::doubt;
  finding.fails_at = Stage::none;
  finding.details = {fmt::format("That may come with {}, which the wheel requires.", listing(requirements))};
  finding.fixes.clear();
  propose(finding, FixKind::environment, "install its requirements, and check it with --python");
}

}  // namespace

Report check_wheel(const std::string& path, Checker& checker) {
  const std::optional<Interpreter>& python = checker.python;
  const UnpackedWheel wheel(path, python ? python->module_folders : Words{});
  if (const std::optional<WheelMismatch> mismatch =
          python ? find_wheel_mismatch(path, *python, checker.workspace) : std::nullopt)
    return {.findings = {explain_foreign_wheel(path, mismatch->built_for, mismatch->here)}};
  if (wheel.shared_objects().empty()) return without_compiled_code(path);

  Report report{.witness = Witness::linker};
  try {
    Imports imports(checker.workspace, python);
    for (const Link& link : links_from_paths(wheel.shared_objects(), imports, checker.workspace))
      absorb(report, diagnose(link, checker.ignores));
  } catch (const InputError& error) {
    throw InputError(wheel.with_own_names(error.file()), error.cause());
  }
  for (Finding& finding : report.findings) {
    give_own_names(finding, wheel);
    excuse_until_installed(finding, wheel.absent_requirements());
  }
  return report;
}

}  // namespace accdoctor
