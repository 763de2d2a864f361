#pragma once

#include "toolchains/resolution.h"
#include "toolchains/workspace.h"

namespace accdoctor {

/// The files that nvlink opens for these arguments: each archive once, and no shared object.
Files nvlink_inputs(const Arguments& arguments, Workspace& workspace);

/// nvlink looks for a thin archive's members in the current folder, and cannot read a name with a slash.
bool is_lost_on_nvlink(const Binary* file);

/// Runs the model of nvlink over the RDC among `offered`, and adds the outcome to `link.device_links`.
void add_device_link(Link& link, DeviceLink device, const Files& offered, const NvlinkStep& step,
                     Workspace& workspace);

/// The host object that such a device link would make, which registers its modules.
const Binary& device_link_object(const DeviceLink& device, const std::string& path, Machine machine,
                                 FileStore& store);

/// Adds, for the device symbols that are undefined, the definitions in files that the device link cannot use.
void add_definitions_out_of_reach(DeviceLink& device, const Link& link);

/// RDC that only NVHPC's own driver can link and register.
bool is_nvhpc_module(const Binary& file);

}  // namespace accdoctor
