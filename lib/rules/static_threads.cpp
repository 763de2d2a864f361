#include <fmt/format.h>

#include "rules/diagnosis.h"
#include "rules/rules.h"

namespace accdoctor {

void static_threads(Diagnosis& diagnosis) {
  const Link& link = diagnosis.link;
  if (link.null_thread_functions.empty()) return;
  Finding finding{
      .severity = Severity::warning,
      .fails_at = Stage::run,
      .message = fmt::format("is linked statically with threads, and libgfortran calls {} at the address 0",
                             listing(link.null_thread_functions)),
      .details =
          {"Its references are weak, so the linker takes nothing for them. The program crashes when it "
           "closes a unit, at its end at the latest."},
      .files = {link.output}};
  if (link.command) {
    Words options;
    for (const std::string& name : link.null_thread_functions) append(options, Words{"-u", name});
    finding.fixes.push_back({.description = "make the linker take them, with -u",
                             .edit = LinkEdit{.flags = spell_for_linker(diagnosis.syntax(), options)}});
  } else {
    finding.fixes.push_back(
        {.description =
             "link it without -static, or check its link command for the -u options that it needs"});
  }
  diagnosis.findings.push_back(std::move(finding));
}

}  // namespace accdoctor
