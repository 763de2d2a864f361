#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "rules/library_fixes.h"
#include "rules/rules.h"
#include "support/lists.h"

namespace accdoctor {
namespace {

Fix compile_again(const UnreadLto& unread) {
  return {.kind = FixKind::compile,
          .description = unread.file->lto == Lto::llvm
                             ? "compile it without -flto"
                             : "compile it without -flto, or add -ffat-lto-objects"};
}

void explain_gcc(const Diagnosis& diagnosis, Finding& finding) {
  const LinkPlan& plan = diagnosis.link.plan;
  finding.details.emplace_back(
      "GCC's -flto leaves no machine code in an object. Only GCC's own driver can finish it, with its plugin "
      "in GNU ld, gold or mold.");
  if (is_clang(plan.host_driver) || diagnosis.syntax() == DriverKind::linker) {
    finding.fixes.push_back({.description = "link with " + gnu_driver(plan.host_driver.language).program});
  } else if (std::optional<Fix> fix =
                 take_off_link(diagnosis, "-fuse-ld=lld -fno-lto -fno-use-linker-plugin")) {
    finding.fixes.push_back(*fix);
  }
}

void explain_llvm(const Diagnosis& diagnosis, const Binary& file, Finding& finding) {
  const LinkPlan& plan = diagnosis.link.plan;
  const std::string release = to_string(identify_producer(file).version.value_or(Version{}));
  finding.details.push_back(
      fmt::format("It is bitcode of LLVM {}, which needs an lld that is no older, or the plugin that its "
                  "Clang loads under -flto.",
                  release));
  if (is_clang(plan.host_driver) && find_option(plan.host_arguments, "-flto*") == nullptr) {
    finding.fixes = add_to_link(
        diagnosis, {}, {.flags = spell_for_host_compiler(diagnosis.syntax(), "-flto")}, Confidence::derived);
  } else {
    finding.fixes.push_back({.description = "link with the Clang that compiled it, and -flto"});
  }
}

void report_other_release(Diagnosis& diagnosis) {
  const Files& files = diagnosis.link.foreign_bytecode;
  if (files.empty()) return;
  const int theirs = identify_producer(*files.front()).version.value_or(Version{}).major;
  const int ours = diagnosis.link.plan.gcc_release.value_or(Version{}).major;
  diagnosis.findings.push_back(
      {.message = fmt::format("has {} bytecode of GCC {}, which GCC {} cannot read",
                              files.front()->lto == Lto::none ? "offload" : "LTO", theirs, ours),
       .files = names_of(files),
       .fixes = {
           {.kind = FixKind::environment, .description = fmt::format("link with GCC {}", theirs)},
           {.kind = FixKind::compile, .description = fmt::format("compile it again with GCC {}", ours)}}});
}

void report_host(Diagnosis& diagnosis, const std::vector<const UnreadLto*>& group) {
  Files files;
  for (const UnreadLto* unread : group) add_unique(files, unread->file);
  const HostSymbols symbols = take(diagnosis.host, [&](const Unresolved* symbol) {
    return std::ranges::any_of(files, [&](const Binary* file) { return file->defines(symbol->name); });
  });
  const UnreadLto& first = *group.front();
  const bool stops_link = std::ranges::any_of(group, &UnreadLto::stops_link);
  const bool is_lost = std::ranges::any_of(files, [](const Binary* file) { return file->member.empty(); });
  if (symbols.empty() && !stops_link && !is_lost) return;

  Finding finding = diagnosis.about(symbols);
  const Words users = std::exchange(finding.files, names_of(files));
  for (const std::string& user : users) add_unique(finding.files, user);
  if (stops_link) finding.fails_at = Stage::link;
  if (symbols.empty() && !stops_link) {
    finding.severity = Severity::note;
    finding.details.emplace_back("The link succeeds without its code.");
  }
  if (first.not_indexed) {
    finding.message = "was built with -flto, and its archive's index lacks its symbols";
    finding.details.emplace_back("ar lists the symbols of such an object only with the compiler's plugin.");
    finding.fixes.push_back(
        {.kind = FixKind::compile,
         .description = "index the archive with the compiler's own tool",
         .snippet =
             shell_join({first.file->lto == Lto::llvm ? "llvm-ranlib" : "gcc-ranlib", first.file->path})});
  } else {
    finding.message = fmt::format("was built with -flto, and {} cannot read it in this link",
                                  diagnosis.link.plan.linker.name());
    if (first.file->lto == Lto::llvm) {
      explain_llvm(diagnosis, *first.file, finding);
    } else {
      explain_gcc(diagnosis, finding);
    }
  }
  finding.fixes.push_back(compile_again(first));
  diagnosis.findings.push_back(std::move(finding));
}

}  // namespace

void lto_mismatch(Diagnosis& diagnosis) {
  report_other_release(diagnosis);
  std::vector<const UnreadLto*> open;
  open.reserve(diagnosis.link.unread_lto.size());
  for (const UnreadLto& unread : diagnosis.link.unread_lto) open.push_back(&unread);
  const auto cause = [](const UnreadLto* unread) {
    return std::optional(std::pair(unread->file->lto, unread->not_indexed));
  };
  for (const auto& group : take_groups(open, cause)) report_host(diagnosis, group.symptoms);

  for (const DeviceLink& device : diagnosis.link.device_links) {
    if (device.unoptimised.empty()) continue;
    Fix fix = add_to_link(diagnosis, {}, {.flags = {"-dlto"}}, Confidence::derived).front();
    if (!diagnosis.link.can_optimise_device_code)
      fix = {.description = fix.description + "; nvlink must also find lib64/libnvvm.so below its -nvvmpath"};
    diagnosis.findings.push_back(
        {.message = "has its device code only as LTO IR, and the device link lacks -dlto",
         .files = names_of(device.unoptimised),
         .fixes = {fix}});
  }
}

}  // namespace accdoctor
