#include "toolchains/cuda/nvlink.h"
#include "toolchains/nvhpc/nvhpc.h"

namespace accdoctor {
namespace {

/// Even an empty device link has a function that calls the runtime, which keeps a shared one needed.
bool keeps_idle_registration(const LinkInProgress& progress) {
  const LinkerLine& line = progress.line;
  const Argument* runtime = find_option(progress.steps.link.arguments, "-cudart");
  return runtime != nullptr && contains(runtime->values, "shared") && !line.optimises &&
         (!line.gc_sections || line.linker.kind != LinkerKind::lld);
}

void add_registration(LinkInProgress& progress, const DeviceLink& device) {
  const std::optional<Command>& own_step = progress.steps.device_link;
  const Machine machine = progress.link.machine;
  FileStore& store = progress.workspace.files;
  const Binary& object =
      device_link_object(device, own_step ? own_step->output() : "nvcc's device link", machine, store);
  if (own_step) {
    progress.planned = &object;
  } else {
    progress.added.push_back(&object);
  }
  if (object.symbols.empty() && keeps_idle_registration(progress))
    progress.added.push_back(&store.adopt({.path = object.path,
                                           .kind = FileKind::object,
                                           .machine = machine,
                                           .symbols = {{.name = "__cudaUnregisterFatBinary"}}}));
}

}  // namespace

void run_device_link(LinkInProgress& progress) {
  Link& link = progress.link;
  std::optional<NvlinkStep> step = cuda_plan(link.plan).nvlink;
  DeviceLink device{.toolkit = cuda_plan(link.plan).toolkit};
  if (const std::optional<Command>& command = progress.steps.device_link) {
    step = read_nvlink_step(command->arguments);
    step->arguments.push_back({.role = Role::library_folder, .values = cuda_library_folders()});
    step->arguments.push_back({.role = Role::library, .values = {"cudadevrt"}});
    device.toolkit = toolkit_beside(progress.workspace.queries, command->driver.program);
  }
  if (!step) return;
  device.linker = step->by_nvhpc ? &device_linkers::nvhpc : &device_linkers::nvlink;
  device.archs = step->archs;
  Files offered;
  for (const Binary* file : nvlink_inputs(step->arguments, progress.workspace)) {
    append(offered, file->parts());
    // Not known of later releases, nor of what NVHPC hands to nvlink.
    constexpr Version kLastMeasured{13, 2};
    if (device.toolkit && device.toolkit <= kLastMeasured && !step->by_nvhpc && is_lost_on_nvlink(file))
      link.unreadable_archives.push_back(file);
  }
  add_device_link(link, device, offered, *step, progress.workspace);
  if (!step->by_nvhpc)
    add_registration(progress, link.device_links.empty() ? device : link.device_links.front());
}

/// It is resolved too, so that its faults are reported at once.
void add_lacking_device_link(LinkInProgress& progress) {
  Link& link = progress.link;
  const bool unregistered = any_of(link.unresolved, [](const Unresolved& symbol) {
    return symbol.name.starts_with(kRegistrationPrefix) && symbol.users.front()->kind == FileKind::object;
  });
  const bool has_one = any_of(link.device_links, [](const DeviceLink& device) {
    return device.linker == &device_linkers::nvlink || device.linker == &device_linkers::nvhpc;
  });
  if (has_one || (!unregistered && link.unlinked_device_code.empty())) return;

  Files offered;
  std::set<const Binary*> archives;
  for (const Input& input : link.inputs) {
    if (!input.argument || input.file->is_linked()) continue;
    if (input.file->kind == FileKind::archive && !archives.insert(input.file).second) continue;
    for (const Binary* part : input.file->parts()) {
      if (!is_device_link_object(*part)) offered.push_back(part);
    }
  }
  const bool by_nvhpc = !link.unlinked_device_code.empty() || is_by_nvhpc(link.plan);
  add_device_link(
      link, {.linker = by_nvhpc ? &device_linkers::nvhpc : &device_linkers::nvlink, .hypothetical = true},
      offered, {}, progress.workspace);
}

}  // namespace accdoctor
