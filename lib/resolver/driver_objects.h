#pragma once

#include "formats/file_store.h"
#include "toolchains/resolution.h"

namespace accdoctor {

/// Stands in for the start-up objects of a driver that could not be asked.
const Binary& assumed_start_up_object(const Link& link, FileStore& store);

/// Stands in for what NVHPC's link wrapper adds after its device link, which no printed line shows.
const Binary& nvhpc_device_link_object(const Link& link, FileStore& store);

}  // namespace accdoctor
