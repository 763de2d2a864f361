#pragma once

#include <cstdint>
#include <string>

#include "harness/sandbox.h"

namespace accdoctor {

enum class Real : uint8_t { link_fails, load_fails, works };

/// A build that the real linker and loader judge first, and accdoctor then.
struct LinkCase {
  std::string name;
  std::string build;
  std::string link;  // writes `app` or `libout.so`
  Real real = Real::works;
  std::string complaint;  // text in the real tool's message
  std::string rules;      // exactly the errors and warnings, sorted
  Words mentions;
  /// The proposed link is run, and must work. Otherwise there must be none.
  bool relinks = false;
  /// Judge the output as well, which must draw the same rules.
  bool also_finished = false;
  std::string options;  // for accdoctor
};

class RealLink : public Sandbox, public testing::WithParamInterface<LinkCase> {
 protected:
  [[nodiscard]] std::string output() const;
  /// For tools/test-releases. A case's outcome and wording hold only for the default toolchain, so here the
  /// real tools alone say what is right.
  void hold_against_any_release() const;
};

inline std::string case_name(const testing::TestParamInfo<LinkCase>& info) { return info.param.name; }

}  // namespace accdoctor
