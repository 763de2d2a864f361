#pragma once

#include "toolchains/workspace.h"
#include "rules/ignores.h"
#include "trial/rehearsal.h"

// The real tools outrank the model. Each of these corrects the model's report by what one of them did.
namespace accdoctor {

/// The linker has accepted the link. `of_output` is the diagnosis of what it wrote.
void weigh_success(Report& report, Report of_output);

/// A tool has refused. What the report does not explain of its complaint is added, so that it has a fault.
void weigh_refusal(Report& report, const Attempt& attempt, const std::string& output, const Ignores& ignores);

/// The loader has found all that the output needs, or has these complaints.
void weigh_loader(Report& report, const Words& complaints, const Link& finished);

}  // namespace accdoctor
