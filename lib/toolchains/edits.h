#pragma once

#include "toolchains/link_plan.h"

namespace accdoctor {

/// The words that these remedies add to a command of that syntax.
Words spell(const Remedies& remedies, Tool syntax);

/// The steps with the remedies of several fixes merged in.
LinkSteps apply_remedies(const LinkSteps& steps, const std::vector<Remedies>& fixes);

/// The words with which the driver `to` does what this argument did for a driver of the syntax `from`. They
/// are none for what only served the old driver. Unset if the new one has no such option.
std::optional<Words> translate(const Argument& argument, const DriverKind& from, const DriverKind& to);

/// The arguments that a change to that driver loses, as they were typed.
Words lost_in_translation(const Arguments& arguments, const DriverKind& from, const DriverKind& to);

/// The options that make this driver meet the need when they come last. Empty if it has none.
Words options_for(const CompileNeed& need, const Driver& driver);
/// The command with those options, and without the ones that contradict them.
Words with_options(const Words& command, const Words& options);

}  // namespace accdoctor
