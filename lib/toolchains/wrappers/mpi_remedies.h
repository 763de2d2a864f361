#pragma once

#include "rules/diagnosis.h"

namespace accdoctor {

/// The family of all the code that shows one; unknown if none does, or they differ.
MpiFamily common_mpi_family(const Link& link);
/// By that family's wrapper if it runs the link's compiler, and else by the wrapper's libraries.
Fix link_with_mpi(const Diagnosis& diagnosis, MpiFamily family);
/// The part of missing-library that is about MPI, whose library must suit the code's mpi.h.
void report_missing_mpi(Diagnosis& diagnosis);

}  // namespace accdoctor
