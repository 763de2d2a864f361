#pragma once

#include "toolchains/link_plan.h"

namespace accdoctor {

/// The words that every release of the plan's driver refuses. Wrappers are unwrapped by then, but not nvcc.
std::vector<Refusal> foresee_refusals(const LinkPlan& plan, const Command& command);

/// What to write for one word that nvcc has refused, if that is known.
std::optional<Words> spell_for_nvcc(const std::string& word);

/// The user's argument that holds a word which `tool` has really refused.
std::optional<Refusal> locate_refusal(const Command& command, const std::string& tool,
                                      const std::string& word);

}  // namespace accdoctor
