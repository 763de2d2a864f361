#include "rules/diagnosis.h"
#include "toolchains/gnu/gnu.h"
#include "toolchains/nvhpc/nvhpc.h"

namespace accdoctor {

namespace {

void report(Diagnosis& diagnosis, const std::vector<NonPic>& objects) {
  const Link& link = diagnosis.link;
  const bool shared = link.output_kind == OutputKind::shared;
  const NonPic& first = objects.front();
  Finding finding{.message = says("is not position-independent, so it cannot go into a {}",
                                  shared ? "shared object" : "position-independent program"),
                  .details = {fmt::format("It has the relocation {} against {}.", first.relocation,
                                          demangle(first.symbol))}};
  if (first.is_protected)
    finding.message =
        says("is not position-independent, so it cannot use a shared library's protected variable {}",
             demangle(first.symbol));
  if (first.tolerated) {
    finding.severity = Severity::warning;
    finding.fails_at = Stage::run;
    finding.details.emplace_back(
        "GNU ld refuses that. Old releases of lld link it, and leave the address wrong.");
  }

  Words by_nvcc;
  Words by_others;
  Files files;
  for (const NonPic& object : objects) {
    finding.files.push_back(object.file->name());
    files.push_back(object.file);
    const bool nvcc = identify_producer(*object.file).family == Family::nvcc;
    (nvcc ? by_nvcc : by_others).push_back(object.file->name());
  }
  if (finding.files.size() > 1) {
    finding.details.push_back(
        fmt::format("The same goes for {}.", listing({finding.files.begin() + 1, finding.files.end()})));
  }
  if (!shared && !is_by_nvhpc(link.plan) && !first.is_protected &&
      find_option(link.plan.host_arguments, "-static-pie") == nullptr &&
      none_of(link.objects, [](const Binary* file) { return file->path.ends_with("/rcrt1.o"); })) {
    Remedies remedies = take_off_link(link, "-pie --pie").value_or(Fix{}).remedies;
    remedies.emplace_back(AddOptions{{"-no-pie"}, Receiver::compiler});
    finding.fixes.push_back(add_to_link(link, {}, remedies).front());
  }
  if (first.file->path == kOffloadTableTitle) {
    finding.details.emplace_back(
        "GCC makes that object itself, and -z text or -static-pie refuses its text relocations.");
    propose(finding, FixKind::link, "link without -z text and -static-pie");
    std::erase(by_others, first.file->name());
  }
  Words steps;
  if (!by_nvcc.empty()) steps.push_back(listing(by_nvcc) + " again with nvcc -Xcompiler -fPIC");
  if (!by_others.empty()) steps.push_back(listing(by_others) + " again with -fPIC");
  if (!steps.empty())
    finding.fixes.push_back({.kind = FixKind::compile,
                             .description = "compile " + join(steps, ", and "),
                             .remedies = {recompile({CompileNeed::Kind::pic}, files)}});
  diagnosis.findings.push_back(std::move(finding));
}

void not_pic(Diagnosis& diagnosis) {
  std::vector<NonPic> open = diagnosis.link.non_pic;
  const auto cause = [](const NonPic& object) {
    return std::optional(std::pair(object.tolerated, object.is_protected));
  };
  for (const auto& group : take_groups(open, cause)) report(diagnosis, group.symptoms);
}

void report_not_pic(TextDiagnosis& diagnosis, const Symptoms& step) {
  Finding& finding = diagnosis.add(step);
  finding.message = says("is not position-independent, as a shared object or a PIE needs");
  advise(finding, FixKind::compile,
         fmt::format("compile {} again with {}", listing(finding.files),
                     any_of(step, &Symptom::is_from_nvcc) ? "nvcc -Xcompiler -fPIC"
                                                          : "-fPIC (with nvcc, -Xcompiler -fPIC)"));
  advise(finding, FixKind::compile, "in CMake, set POSITION_INDEPENDENT_CODE on its target");
}

/// In a link that fails it only follows from an undefined symbol.
void report_text_relocation(TextDiagnosis& diagnosis, const Symptoms& step) {
  const auto is_beside = [&](const Symptom& other) {
    return other.step == step.front()->step && other.kind != Complaint::text_relocation;
  };
  if (any_of(diagnosis.log.symptoms, is_beside)) return;
  const bool is_gccs = step.front()->name.starts_with("__offload_");
  Finding& finding = diagnosis.add(step);
  finding.severity = Severity::note;
  finding.fails_at = Stage::none;
  finding.message = is_gccs
                        ? says("is GCC's own offload table, whose text relocation the linker only warns of")
                        : says("has a text relocation, which the linker only warns of");
  advise(finding, is_gccs ? FixKind::link : FixKind::compile,
         is_gccs ? "to be rid of the warning in a program, link it with -no-pie"
                 : "compile it again with -fPIC");
}

void not_pic(TextDiagnosis& diagnosis) {
  for (const Symptoms& step : diagnosis.take_steps(Complaint::not_pic)) report_not_pic(diagnosis, step);
  for (const Symptoms& step : diagnosis.take_steps(Complaint::text_relocation))
    report_text_relocation(diagnosis, step);
}

}  // namespace

const Rule kNotPic{.id = "not-pic",
                   .from_files = not_pic,
                   .from_text = not_pic,
                   .answers = {Complaint::not_pic},
                   .only_adds = true};

}  // namespace accdoctor
