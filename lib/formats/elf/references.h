#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "abi/place.h"
#include "formats/binary.h"

namespace accdoctor {

/// For each of `names`, its first use in each function of `file`. Reads line tables, so call it only for a
/// finding.
std::map<std::string, std::vector<Place>> find_host_uses(const Binary& file,
                                                         const std::set<std::string>& names);

/// The host functions that nvcc emits for __device__ functions, which only call exit.
std::set<std::string_view> device_function_stubs(const Binary& object);

}  // namespace accdoctor
