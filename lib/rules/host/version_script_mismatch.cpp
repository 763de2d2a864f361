#include "rules/diagnosis.h"

namespace accdoctor {
namespace {

void version_script_mismatch(Diagnosis& diagnosis) {
  std::vector<VersionFault> open = diagnosis.link.version_faults;
  const auto cause = [](const VersionFault& fault) {
    return std::optional(std::pair(fault.file, fault.version));
  };
  for (const auto& group : take_groups(open, cause)) {
    const VersionFault& first = group.symptoms.front();
    Finding finding{.files = {first.file->name()}};
    for (const VersionFault& fault : group.symptoms) finding.symbols.push_back({.name = fault.name});
    if (first.version.empty()) {
      finding.message = says("exports {}, which no input defines", symbol_listing(finding));
      finding.details.emplace_back("--no-undefined-version refuses that, and is the default of recent lld.");
      propose(finding, FixKind::source,
              "take the name out of the version script, or add the file that defines it");
    } else {
      finding.message = says("defines {} in version {}, which no version script declares",
                             symbol_listing(finding), first.version);
      propose(finding, FixKind::source, "give the link a --version-script that has this version",
              first.version + " { };");
    }
    diagnosis.findings.push_back(std::move(finding));
  }
}

}  // namespace

const Rule kVersionScriptMismatch{.id = "version-script-mismatch",
                                  .from_files = version_script_mismatch,
                                  .answers = {Complaint::version_mismatch}};

}  // namespace accdoctor
