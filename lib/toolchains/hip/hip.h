#pragma once

#include "formats/device/bundle.h"
#include "toolchains/toolchain.h"

// Under -fgpu-rdc --hip-link, Clang's driver takes the bitcode for each target out of the objects, has lld
// link it, and adds an object with the bundle of the results. hipcc is a script around that driver.
namespace accdoctor {

namespace runtime_ids {
inline constexpr RuntimeId hip{"hip"};
}  // namespace runtime_ids

namespace drivers {
extern const DriverKind hipcc;
}  // namespace drivers

namespace device_linkers {
inline constexpr DeviceLinker hip{.has_known_libraries = true};
}  // namespace device_linkers

/// What each object of -fgpu-rdc needs from the device link's object.
inline constexpr std::string_view kHipLinkSymbols =
    "__hip_fatbin __hip_fatbin_[0-9a-f]* __hip_gpubin_handle_*";
inline constexpr std::string_view kHipTargetOptions = "--offload-arch=* --amdgpu-target=* --cuda-gpu-arch=*";

extern const std::span<const GpuProducts> kAmdGpus;

/// How the releases of Clang differ in that link. 15, 19 and 22 were measured.
struct HipRelease {
  int number = 0;  // 0 if it is not known
  /// AMD's fork takes changes before the release that has them.
  bool is_amds = false;
  std::string folder;  // where the driver looks for lld

  [[nodiscard]] bool is_before(int release) const {
    return number != 0 && number + (is_amds ? 1 : 0) < release;
  }
  /// Otherwise it reads only the archives of -lNAME, and takes no code for gfx90a as code for gfx90a:xnack+.
  [[nodiscard]] bool reads_named_archives() const { return !is_before(16); }
  [[nodiscard]] bool matches_features() const { return !is_before(16); }
  /// Otherwise lld takes only the members that device code refers to, and fails if it gets no file at all.
  [[nodiscard]] bool takes_whole_archives() const { return !is_before(17); }
  /// Otherwise its sections are called hip-amdgcn-amd-amdhsa-gfx90a, with one dash before the target.
  [[nodiscard]] bool has_long_ids() const { return !is_before(17); }
  /// It defines the symbols that it sees in its inputs, and not just __hip_fatbin.
  [[nodiscard]] bool collects_symbols() const { return !is_before(19); }
  [[nodiscard]] bool collects_from_libraries() const { return !is_before(20); }
  [[nodiscard]] Arch default_target() const {
    return {.number = is_before(17) ? 0x803 : 0x906, .vendor = GpuVendor::amd};
  }
};

bool compiles_hip(const Words& words);
bool is_by_hipcc(const LinkPlan& plan);
/// Whether the driver links relocatable HIP code.
bool links_hip_code(const LinkPlan& plan);
HipRelease ask_hip_release(const LinkPlan& plan, DriverQueries& queries);
/// The targets that the options name. Unset if one is not known, such as `native`.
std::optional<std::vector<Arch>> named_hip_targets(const Arguments& arguments);
/// The lld that the driver would start; empty if there is none.
std::string find_device_lld(const LinkPlan& plan, const HipRelease& release);
/// Those that ROCm's tools find on this machine.
std::vector<Arch> amd_gpus_here(DriverQueries& queries);

void unwrap_hipcc(LinkPlan& plan, const Command& command, const InputFacts& facts, DriverQueries& queries);
Words hip_question(const LinkPlan& plan);

/// Device code that the link refuses, or that its output will not have.
struct HipFault {
  enum class Cause : uint8_t {
    other_release,  // the driver cannot take apart another release's object
    old_lld,        // which cannot read the bitcode
    no_device_link,
    unread_archive,     // the device link is not given it
    unneeded_member,    // no device code refers to it
    unscanned_archive,  // the device link's object does not define its symbols
    other_target,
    no_input,      // for lld, and no object has relocatable code at all
    lost_kernels,  // in a finished file
  };
  Cause cause = Cause::no_device_link;
  Files files;
  bool stops_link = false;
  std::vector<Arch> targets;
  /// What other device code needs of these files, and their kernels that the output lacks.
  std::vector<DeviceReference> undefined;
  Words kernels;

  [[nodiscard]] bool is_of_archive() const {
    return cause == Cause::unread_archive || cause == Cause::unneeded_member ||
           cause == Cause::unscanned_archive;
  }
};

struct HipOutcome {
  HipRelease release;
  Linker lld;
  /// The targets of the device link, if one runs, and whether the command names them.
  std::vector<Arch> targets;
  bool names_targets = false;
  std::vector<HipFault> faults;
};

inline const HipOutcome& hip_outcome(const Link& link) { return link.extras.get<HipOutcome>(); }

// Its parts in resolving a link.
void plan_hip_link(LinkInProgress& progress);
void run_hip_link(LinkInProgress& progress);
void link_loose_hip_code(Link& link, Workspace& workspace);
void find_lost_hip_kernels(Link& link);

/// Whether it was compiled as HIP, with or without -fgpu-rdc.
bool is_hip_object(const Binary& file);
inline bool is_used_by_hip(const DeviceReference& reference) { return has_hip_rdc(*reference.users.front()); }
bool registers_hip_kernels(const Binary& file);
/// The targets for which each of these objects has relocatable code.
std::vector<Arch> common_hip_targets(const Files& objects);
Words hip_target_options(const std::vector<Arch>& targets);

/// Fills in the finding's message, details and fixes.
void explain_hip_fault(const Link& link, const HipFault& fault, Finding& finding);
/// For a GPU that the objects have code for, and the device link leaves out.
std::optional<Fix> link_hip_code_for(const Link& link, Arch gpu);
/// A function that nothing defines leaves no trace where it was compiled without -fgpu-rdc, or linked
/// already.
void suspect_whole_hip_code(const Link& link, Finding& finding);
Fix compile_hip_relocatable(const Files& objects);
/// How to give a device version to what `definer` has on the host only.
std::string how_to_offload_with_hip(const Binary& definer, DeviceKind kind);

}  // namespace accdoctor
