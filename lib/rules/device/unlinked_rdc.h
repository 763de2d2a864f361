#pragma once

#include <optional>

#include "rules/diagnosis.h"

namespace accdoctor {

/// Takes the signs of relocatable device code that no device link covers, in shared objects or elsewhere, and
/// makes the finding that missing-device-link and rdc-in-shared-object share.
std::optional<Finding> take_unlinked_rdc(Diagnosis& diagnosis, bool in_shared_object);

/// The fix that puts all of the link's RDC through one new device link.
Fix one_device_link(const Diagnosis& diagnosis);

}  // namespace accdoctor
