#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "formats/device/compatibility.h"
#include "formats/device/device_code.h"
#include "formats/elf/references.h"
#include "findings/gap.h"
#include "toolchains/link_plan.h"

namespace accdoctor {

enum class DeviceLinker : uint8_t {
  nvlink,
  nvhpc,    // nvlink too, with device libraries that are not known here
  gcc,      // GCC's offload compiler and its own linker
  unknown,  // loose files
};

/// A device symbol that is needed and that the device link does not define.
struct DeviceReference {
  std::string name;
  DeviceKind kind = DeviceKind::function;
  Files users;
  std::vector<Place> places;
  Words call_path;  // from a kernel to the first user
};

/// Whether the device link can use a definition, or why not.
enum class Reach : uint8_t {
  linked,
  other_arch,
  not_rdc,
  shared_object,
  not_offered,
  already_linked,
  merged
};

struct DeviceDefinition {
  std::string name;
  DeviceKind kind = DeviceKind::function;
  const Binary* file = nullptr;
  Reach reach = Reach::linked;
};

struct DeviceConflict {
  std::string name;
  Files files;
  std::vector<DeviceSymbol> symbols;  // as each file has it
};

struct SkippedModule {
  const Binary* file = nullptr;
  Arch target;
  bool stops_link = false;  // a loose image, or -Werror
};

struct NewerModule {
  const Binary* file = nullptr;
  Version toolkit;
};

struct DeviceLink {
  DeviceLinker linker = DeviceLinker::nvlink;
  /// The command runs no device link; this is the one that it lacks.
  bool hypothetical = false;
  Files modules;
  std::vector<Arch> archs;         // empty where any image of a module will do
  std::optional<Version> toolkit;  // of the nvlink or ptxas that would run

  std::vector<DeviceReference> undefined;
  /// Some module names what none defines, be it in dead code. nvlink then links libcudadevrt in.
  bool has_open_names = false;
  /// Filled only when something is undefined: all that could have been meant.
  std::vector<DeviceDefinition> definitions;
  std::vector<DeviceConflict> duplicates;
  /// The first file declares the symbol otherwise than the second defines or declares it.
  std::vector<DeviceConflict> mismatches;
  /// Modules that hold only LTO IR, in a link without -dlto.
  Files unoptimised;
  std::vector<SkippedModule> skipped;
  std::vector<NewerModule> newer_than_toolkit;
  /// GCC: the -foffload-options that would resolve an undefined symbol.
  std::map<std::string, std::string> library_for_symbol;

  /// Whether all of its libraries were read, so that an undefined symbol is missing for certain.
  [[nodiscard]] bool has_known_libraries() const {
    return linker == DeviceLinker::nvlink || linker == DeviceLinker::gcc;
  }
};

/// Resolves `link.modules` as nvlink does, once for each of `link.archs`.
void resolve_with_nvlink(DeviceLink& link, const NvlinkStep& step, bool uses_host_references,
                         std::vector<Gap>& gaps);

/// The architectures, among those that the modules were built for, that every one of them can be linked for.
std::vector<Arch> common_archs(const Files& modules);

/// nvcc gives each RDC object a reference to this prefix plus its module id, and a definition of the other.
/// The device link's object is the mirror image.
inline constexpr std::string_view kRegistrationPrefix = "__cudaRegisterLinkedBinary";
inline constexpr std::string_view kFatbinWrapperPrefix = "__fatbinwrap";

/// The module ids in the names that start with `prefix`, among the file's definitions or among its
/// references.
Words module_ids(const Binary& file, std::string_view prefix, bool defined);
bool is_device_link_object(const Binary& file);
/// A member of libcudadevrt.
bool is_device_runtime(const Binary* file);
/// Whether one of its relocatable images defines a function or a variable.
bool has_rdc_definitions(const Binary& file);

}  // namespace accdoctor
