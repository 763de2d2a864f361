#include "rules/rules.h"

#include <array>
#include <functional>

#include "rules/diagnosis.h"
#include "support/lists.h"

namespace accdoctor {
namespace {

struct Rule {
  std::string_view id;
  void (*check)(Diagnosis&);
};

// A rule sees only what those above it left unexplained, so the precise ones stand first.
constexpr std::array kRules{
    Rule{"not-pic", not_pic},
    Rule{"toolkit-mismatch", toolkit_mismatch},
    Rule{"mpi-mismatch", mpi_mismatch},
    Rule{"lto-mismatch", lto_mismatch},
    Rule{"thread-local-mismatch", thread_local_mismatch},
    Rule{"version-script-mismatch", version_script_mismatch},
    Rule{"library-not-found", library_lacks_version},
    Rule{"hidden-symbol", symbol_not_exported},
    Rule{"link-order", link_order},
    Rule{"bind-c-kernel-name", bind_c_kernel_name},
    Rule{"missing-runtime", missing_runtime},
    Rule{"refused-option", refused_option},
    Rule{"duplicate-device-link", duplicate_device_link},
    Rule{"rdc-in-shared-object", rdc_in_shared_object},
    Rule{"missing-device-link", missing_device_link},
    Rule{"missing-cuda-init", missing_cuda_init},
    Rule{"arch-mismatch", arch_mismatch},
    Rule{"callee-not-rdc", callee_not_rdc},
    Rule{"callee-in-shared-object", callee_in_shared_object},
    Rule{"mangled-device-symbol", mangled_device_symbol},
    Rule{"no-device-version", no_device_version},
    Rule{"duplicate-device-symbol", duplicate_device_symbol},
    Rule{"device-declaration-mismatch", device_declaration_mismatch},
    Rule{"duplicate-symbol", duplicate_symbol},
    Rule{"cxx-name-mismatch", cxx_name_mismatch},
    Rule{"fortran-name-mismatch", fortran_name_mismatch},
    Rule{"hidden-symbol", hidden_symbol},
    Rule{"missing-library", missing_library},
    Rule{"undefined-device-symbol", undefined_device_symbol},
    Rule{"undefined-symbol", undefined_symbol},
    Rule{"library-not-found", library_not_found},
    Rule{"static-link", static_link},
    Rule{"bad-layout", bad_layout},
    Rule{"no-code-for-gpu", no_code_for_gpu},
    Rule{"ptx-too-new", ptx_too_new},
    Rule{"no-offload-image", no_offload_image},
    Rule{"mixed-runtimes", mixed_runtimes},
    Rule{"not-checked", not_checked},
};

bool has_device_code(const Link& link) {
  return std::ranges::any_of(link.loaded(), [](const Binary* file) {
    return !find_images(*file).empty() || has_unread_device_code(*file);
  });
}

}  // namespace

Words rule_ids() {
  Words ids;
  for (const Rule& rule : kRules) add_unique(ids, std::string(rule.id));
  // Those that no resolved link shows.
  append(ids, Words{"gpu-error", "host-fallback", "external-call-without-rdc", "compiler-failure",
                    "command-fails", "damaged-file"});
  return ids;
}

Report diagnose(const Link& link) {
  Diagnosis diagnosis(link);
  Report report{.complete = link.gaps.empty(),
                .may_fail = diagnosis.lacks({GapKind::doubt}),
                .foresees_device_link = std::ranges::any_of(link.device_links, &DeviceLink::hypothetical),
                .has_finished_file = link.linked != nullptr,
                .has_device_code = !link.targets.gpus.empty() && has_device_code(link)};
  for (const Rule& rule : kRules) {
    rule.check(diagnosis);
    for (Finding& finding : diagnosis.findings) {
      if (finding.rule.empty()) finding.rule = rule.id;
    }
  }
  for (Finding& finding : diagnosis.findings) {
    if (finding.severity == Severity::note) finding.fails_at = Stage::none;
    report.complete &= finding.rule != "not-checked";
  }
  report.findings = std::move(diagnosis.findings);
  std::ranges::stable_sort(report.findings, std::greater{}, &Finding::severity);
  return report;
}

}  // namespace accdoctor
