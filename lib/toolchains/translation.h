#pragma once

#include <optional>

#include "toolchains/arguments.h"
#include "toolchains/driver.h"

namespace accdoctor {

/// The words with which the driver `to` does what this argument did for a driver of the syntax `from`. They
/// are none for what only served the old driver. Unset if the new one has no such option.
std::optional<Words> translate(const Argument& argument, const DriverKind& from, const DriverKind& to);

/// The arguments that a change to that driver loses, as they were typed.
Words lost_in_translation(const Arguments& arguments, const DriverKind& from, const DriverKind& to);

}  // namespace accdoctor
