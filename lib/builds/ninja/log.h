#pragma once

#include <map>

#include "support/text.h"

namespace accdoctor {

/// Of these outputs, each with today's command, those that .ninja_log has with another. Their names are the
/// manifest's own.
Words outputs_with_new_commands(const std::string& ninja, const std::string& root,
                                const std::map<std::string, std::string>& commands);

}  // namespace accdoctor
