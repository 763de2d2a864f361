#pragma once

#include "findings/finding.h"
#include "toolchains/cuda/device_names.h"

namespace accdoctor {

/// Words a no-device-version finding whose symbols are of that API.
void explain_host_only_api(const HostOnlyApi& api, Finding& finding);

}  // namespace accdoctor
