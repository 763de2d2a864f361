#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "findings/remedy.h"
#include "formats/device/image.h"
#include "toolchains/driver.h"

namespace accdoctor {

/// The options that make this driver meet the need when they come last. Empty if it has none.
Words options_for(const CompileNeed& need, const Driver& driver);
/// The command with those options, and without the ones that contradict them.
Words with_options(const Words& command, const Words& options);

}  // namespace accdoctor
