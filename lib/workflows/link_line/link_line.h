#pragma once

#include "resolver/resolve.h"
#include "workflows/link_line/needs.h"

namespace accdoctor {

struct LineRequest {
  Words paths;
  DriverWish driver;
  bool shared = false;
  std::string output;        // empty for a.out or a.so
  std::string printed_file;  // a vendor's print-only output; empty to ask the vendor's driver
};

struct LinkLine {
  LinkSteps steps;
  Confidence confidence = Confidence::derived;
  /// The diagnosis of those commands: the faults that no link line repairs, and what was not checked.
  Report report;
};

/// The commands that link these files. Runs nothing but drivers in their print-only modes.
LinkLine make_link_line(const LineRequest& request, Workspace& workspace);

}  // namespace accdoctor
