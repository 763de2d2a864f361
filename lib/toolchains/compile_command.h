#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "formats/device/image.h"
#include "toolchains/driver.h"

namespace accdoctor {

/// What an object lacks, which only its compiler can give it.
struct CompileNeed {
  enum class Kind : uint8_t { pic, rdc, arch };

  Kind kind = Kind::pic;
  std::vector<Arch> archs;
};

/// The options that make this driver meet the need when they come last. Empty if it has none.
Words options_for(const CompileNeed& need, const Driver& driver);
/// The command with those options, and without the ones that contradict them.
Words with_options(const Words& command, const Words& options);

/// nvcc's options for machine code for one target, and for exactly these targets.
Words gencode_option(Arch arch);
Words arch_options(const std::vector<Arch>& archs);

}  // namespace accdoctor
