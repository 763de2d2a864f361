#include <fmt/format.h>

#include "toolchains/gnu/offload.h"
#include "rules/diagnosis.h"
#include "rules/library_fixes.h"
#include "rules/rules.h"

namespace accdoctor {

namespace {

void report(Diagnosis& diagnosis, const std::vector<NonPic>& objects) {
  const Link& link = diagnosis.link;
  const bool shared = link.output_kind == OutputKind::shared;
  const NonPic& first = objects.front();
  Finding finding{.message = fmt::format("is not position-independent, so it cannot go into a {}",
                                         shared ? "shared object" : "position-independent program"),
                  .details = {fmt::format("It has the relocation {} against {}.", first.relocation,
                                          demangle(first.symbol))}};
  if (first.is_protected)
    finding.message =
        fmt::format("is not position-independent, so it cannot use a shared library's protected variable {}",
                    demangle(first.symbol));
  if (first.tolerated) {
    finding.severity = Severity::warning;
    finding.fails_at = Stage::run;
    finding.details.emplace_back(
        "GNU ld refuses that. Old releases of lld link it, and leave the address wrong.");
  }

  Words by_nvcc;
  Words by_others;
  CompileEdit recompile{{CompileNeed::Kind::pic}};
  for (const NonPic& object : objects) {
    finding.files.push_back(object.file->name());
    recompile.objects.push_back(object.file);
    const bool nvcc = identify_producer(*object.file).family == Family::nvcc;
    (nvcc ? by_nvcc : by_others).push_back(object.file->name());
  }
  if (finding.files.size() > 1) {
    finding.details.push_back(
        fmt::format("The same holds for {}.", listing({finding.files.begin() + 1, finding.files.end()})));
  }
  if (!shared && !link.plan.nvhpc && !first.is_protected &&
      find_option(link.plan.host_arguments, "-static-pie") == nullptr &&
      std::ranges::none_of(link.objects,
                           [](const Binary* file) { return file->path.ends_with("/rcrt1.o"); })) {
    const Words flag = spell_for_host_compiler(diagnosis.syntax(), "-no-pie");
    LinkEdit edit = take_off_link(diagnosis, "-pie --pie").value_or(Fix{}).edit.value_or(LinkEdit{});
    edit.flags = flag;

    finding.fixes.push_back(
        {.description = fmt::format("add {} to the link", shell_join(flag)), .edit = edit});
  }
  if (first.file->path == kOffloadTableTitle) {
    finding.details.emplace_back(
        "GCC makes that object itself, and -z text or -static-pie refuses its text relocations.");
    finding.fixes.push_back({.description = "link without -z text and -static-pie"});
    std::erase(by_others, first.file->name());
  }
  Words steps;
  if (!by_nvcc.empty()) steps.push_back(listing(by_nvcc) + " again with nvcc -Xcompiler -fPIC");
  if (!by_others.empty()) steps.push_back(listing(by_others) + " again with -fPIC");
  if (!steps.empty())
    finding.fixes.push_back({.kind = FixKind::compile,
                             .description = "compile " + join(steps, ", and "),
                             .recompile = recompile});
  diagnosis.findings.push_back(std::move(finding));
}

}  // namespace

void not_pic(Diagnosis& diagnosis) {
  std::vector<NonPic> open = diagnosis.link.non_pic;
  const auto cause = [](const NonPic& object) {
    return std::optional(std::pair(object.tolerated, object.is_protected));
  };
  for (const auto& group : take_groups(open, cause)) report(diagnosis, group.symptoms);
}

}  // namespace accdoctor
