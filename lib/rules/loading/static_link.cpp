#include "rules/diagnosis.h"

namespace accdoctor {
namespace {

Fix link_dynamically(const Diagnosis& diagnosis, std::string_view options, std::string description) {
  return take_off_link(diagnosis.link, options).value_or(Fix{.description = std::move(description)});
}

Fix take_thread_functions(const Diagnosis& diagnosis, const Words& names) {
  if (!diagnosis.link.command)
    return {.description =
                "link it without -static, or check its link command for the -u options that it needs"};
  Words options;
  for (const std::string& name : names) append(options, Words{"-u", name});
  return {.description = "make the linker take them, with -u",
          .remedies = {AddOptions{options, Receiver::linker}}};
}

void static_link(Diagnosis& diagnosis) {
  const StaticFaults& faults = diagnosis.link.static_faults;
  Finding finding{.severity = Severity::warning, .fails_at = Stage::run, .files = {diagnosis.link.output}};
  if (faults.lacks_loader) {
    finding.message =
        says("is linked statically, and takes symbols from shared libraries that nothing will load")
            .keyed("no-loader");
    finding.fixes = {link_dynamically(diagnosis, "-static -static-pie", "link it without -static"),
                     {.description = "link the archives of those libraries instead"}};
  } else if (faults.has_own_libc) {
    finding.message =
        says("is a dynamic program with the C library from an archive, and crashes at the start")
            .keyed("libc");
    finding.fixes = {{.description = "put -Wl,-Bdynamic after the libraries that -Wl,-Bstatic is meant for"}};
    if (diagnosis.link.command)
      finding.fixes.front().remedies = {AddOptions{{"-Bdynamic"}, Receiver::linker, true}};
  } else if (faults.has_run_path) {
    finding.message = says("is a static PIE with a run path, on which the C library crashes at the start");
    Fix fix{.description = "link it with -static in place of -static-pie, or without -rpath"};
    fix.remedies = take_off_link(diagnosis.link, "-static-pie").value_or(Fix{}).remedies;
    if (!fix.remedies.empty()) fix.remedies.emplace_back(AddOptions{{"-static"}, Receiver::compiler});
    finding.fixes = {fix};
  } else if (faults.has_own_openacc_runtime) {
    finding.message = says("has OpenACC code for the GPU, and libgomp from an archive").keyed("libgomp");
    finding.details = {
        "libgomp's GPU plugin loads a second libgomp, and the regions crash or stay on the host."};
    finding.fixes = {link_dynamically(diagnosis, "-static -static-pie", "link libgomp as a shared library")};
  } else if (!faults.null_thread_functions.empty()) {
    finding.message = says("is linked statically with threads, and libgfortran calls {} at the address 0",
                           listing(faults.null_thread_functions));
    finding.details = {
        "Its references are weak, so the linker takes nothing for them. The program crashes when it closes a "
        "unit, at its end at the latest."};
    finding.fixes = {take_thread_functions(diagnosis, faults.null_thread_functions)};
  } else {
    return;
  }
  diagnosis.findings.push_back(std::move(finding));
}

}  // namespace

const Rule kStaticLink{.id = "static-link", .from_files = static_link};

}  // namespace accdoctor
