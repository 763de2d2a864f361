#include <tuple>

#include "rules/diagnosis.h"

namespace accdoctor {
namespace {

void thread_local_mismatch(Diagnosis& diagnosis) {
  std::vector<TlsConflict> open = diagnosis.link.tls_conflicts;
  const auto cause = [](const TlsConflict& conflict) {
    return std::optional(std::tuple(conflict.plain_in, conflict.thread_local_in, conflict.stops_link));
  };
  for (const auto& group : take_groups(open, cause)) {
    const TlsConflict& first = group.symptoms.front();
    Finding finding{.files = names_of({first.plain_in, first.thread_local_in})};
    for (const TlsConflict& conflict : group.symptoms)
      finding.symbols.push_back({.name = std::string(conflict.name)});
    finding.message = says("takes {} for a plain symbol, but in {} it is thread-local",
                           symbol_listing(finding), first.thread_local_in->name());
    if (!first.stops_link) {
      finding.severity = Severity::warning;
      finding.fails_at = Stage::run;
      finding.details.push_back(
          fmt::format("GNU ld refuses that. {} does not, and one of the two files gets a wrong address.",
                      diagnosis.link.plan.linker.name()));
    }
    propose(finding, FixKind::source,
            "declare it alike in both, as thread_local or threadprivate or as neither; a threadprivate "
            "directive counts only in a file compiled with OpenMP");
    diagnosis.findings.push_back(std::move(finding));
  }
}

void thread_local_mismatch(TextDiagnosis& diagnosis) {
  diagnosis.explain(
      {Complaint::thread_local_mismatch, "differs from {other_files} in whether {symbols} is thread-local",
       "", FixKind::compile,
       "declare it alike in both; with threadprivate, compile both with OpenMP or both without"});
}

}  // namespace

const Rule kThreadLocalMismatch{
    .id = "thread-local-mismatch", .from_files = thread_local_mismatch, .from_text = thread_local_mismatch};

}  // namespace accdoctor
