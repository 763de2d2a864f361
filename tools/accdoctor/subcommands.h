#pragma once

#include <cstdint>
#include <string>

#include "output.h"
#include "support/text.h"

namespace accdoctor {

enum ExitStatus : uint8_t { kNothingFound = 0, kFindings = 1, kCouldNotJudge = 2 };

struct GpuOptions {
  Words gpus;
  std::string driver;
};

struct CheckOptions {
  Words paths;
  Words command;  // what follows --
  bool has_command = false;
  Words ignored;
  Words search_folders;
  std::string driver_as;
  std::string fail_on = "warning";
  bool no_exec = false;
  GpuOptions gpu;
};

struct InspectOptions {
  Words paths;
  bool symbols = false;
  GpuOptions gpu;
};

int run_check(const CheckOptions& options, const OutputOptions& output);
int run_inspect(const InspectOptions& options, const OutputOptions& output);
/// Lists the rules when `rule` is empty.
int run_explain(const std::string& rule);

}  // namespace accdoctor
