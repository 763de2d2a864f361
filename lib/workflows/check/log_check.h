#pragma once

#include "workflows/check/checker.h"
#include "logs/log.h"

namespace accdoctor {

/// Explains a log's complaints from the files where they are still here and show the same, and otherwise from
/// the text. `command` is the one whose output it is, if that is known. The report may be empty.
Report check_log(const Log& log, const Words& command, Checker& checker);

/// Throws InputError unless the report has a fault, or notes on a log in which nothing failed.
void require_recognised(const Log& log, const Report& report);

}  // namespace accdoctor
