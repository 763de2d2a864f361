#pragma once

#include <optional>

#include "rules/diagnosis.h"

namespace accdoctor {

/// Takes the signs of relocatable device code that no device link covers, in shared objects or elsewhere, and
/// makes the finding that missing-device-link and rdc-in-shared-object share.
std::optional<Finding> take_unlinked_rdc(Diagnosis& diagnosis, bool in_shared_object);

/// The same from text.
void explain_unlinked_rdc(TextDiagnosis& diagnosis, bool in_shared_object);
bool is_of_device_link(const std::string& symbol);

}  // namespace accdoctor
