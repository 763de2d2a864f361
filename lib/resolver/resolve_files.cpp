#include <algorithm>
#include <set>

#include "toolchains/cuda/gpu_cover.h"
#include "toolchains/wrappers/mpi_use.h"
#include "toolchains/cuda/nvlink.h"
#include "resolver/elf/object_faults.h"
#include "resolver/loader/process_outcome.h"
#include "resolver/resolve.h"
#include "resolver/elf/static_faults.h"
#include "toolchains/cuda/stubs.h"
#include "resolver/search/survey.h"
#include "resolver/loader/symbol_lookup.h"
#include "support/error.h"
#include "support/lists.h"
#include "support/system.h"
#include "toolchains/installations.h"

namespace accdoctor {
namespace {

std::set<std::string> kernels_in(const Binary& file, const std::vector<Image>& images) {
  std::set<std::string> kernels;
  for (const Image& image : images) {
    for (const std::string& kernel : kernels_of(file, image).value_or(Words{})) kernels.insert(kernel);
  }
  return kernels;
}

/// NVHPC's objects leave no undefined symbol behind when their device link is missing; only the image is
/// absent.
bool lacks_nvhpc_device_link(const Binary& file) {
  if (!is_nvhpc_module(file) || file.imports("__pgi_*_cuda_load_*_module") ||
      !module_ids(file, kRegistrationPrefix, true).empty()) {
    return false;
  }
  const std::vector<Image>& images = find_images(file);
  if (!has_final_image(file, images)) return has_rdc_definitions(file);
  // A final image may be some nvcc object's. The device link's own has the kernels of the relocatable ones.
  const std::set<std::string> relocatable = kernels_in(file, find_relocatable_images(file));
  std::vector<Image> finished;
  std::ranges::copy_if(images, std::back_inserter(finished),
                       [&](const Image& image) { return has_final_image(file, {image}); });
  return !relocatable.empty() &&
         std::ranges::none_of(kernels_in(file, finished),
                              [&](const std::string& kernel) { return relocatable.contains(kernel); });
}

Machine machine_of(const Files& files) {
  const Binary* first = nullptr;
  for (const Binary* file : files) {
    if (file->machine == Machine::none || file->machine == Machine::cuda) continue;
    if (first == nullptr) first = file;
    if (file->machine != first->machine) {
      throw InputError(file->path, "built for " + std::string(to_string(file->machine)) + ", but " +
                                       first->path + " is for " + std::string(to_string(first->machine)));
    }
  }
  return first == nullptr ? Machine::none : first->machine;
}

}  // namespace

Link resolve_finished_file(const Binary& file, const Files& companions, Workspace& workspace,
                           const Words& library_path) {
  Link link{.subject = Subject::finished_file,
            .output_kind = file.kind == FileKind::shared ? OutputKind::shared : OutputKind::executable,
            .output = file.path,
            .machine = file.machine,
            .objects = {&file},
            .run_path = file.dynamic.runpath.empty() ? file.dynamic.rpath : file.dynamic.runpath,
            .linked = &file,
            .targets = workspace.targets};
  const Process process = load_process(file, library_path, workspace);
  link.libraries = process.libraries;
  Files suppliers = link.loaded();
  for (const Binary* companion : companions) append(suppliers, companion->parts());
  link.unresolved = find_unresolved_in_process(link.loaded(), suppliers);
  absorb_process(link, process);
  if (const std::string& loader = file.dynamic.interpreter;
      file.kind == FileKind::executable && file.machine == this_machine() && !is_file(loader))
    link.missing_interpreter = loader;
  link.static_faults = find_static_faults(file);
  link.stub_library = find_stub_library(link, process, library_path, workspace.files);
  std::ranges::copy_if(link.loaded(), std::back_inserter(link.unlinked_nvhpc_code),
                       [](const Binary* loaded) { return lacks_nvhpc_device_link(*loaded); });
  SurveyFolders folders{.nearby = {folder_of(file.path)}};
  append(folders.nearby, link.run_path);
  survey_machine(link, folders, workspace);
  judge_mpi_use(link, workspace.queries);
  judge_gpu_cover(link, workspace.queries);
  return link;
}

Link resolve_loose_files(const Files& files, Workspace& workspace) {
  Link link{.subject = Subject::loose_files,
            .output = files.front()->path,
            .machine = machine_of(files),
            .targets = workspace.targets};
  link.gaps.push_back({GapKind::unknown_libraries, "", ""});
  // Without a main program nothing would be extracted from an archive, and any member may be needed later.
  const bool has_main = std::ranges::any_of(
      files, [](const Binary* file) { return file->defines("main") || file->defines("MAIN_"); });
  Files offered;
  for (const Binary* file : files) {
    link.inputs.push_back(
        {.file = file, .argument = link.inputs.size(), .mode = {.whole_archive = !has_main, .group = 1}});
    if (!file->is_linked()) append(offered, file->parts());
  }
  const LinkerLine line{.gcc_plugin = true, .llvm_plugin = true, .keeps_everything = true};
  const HostLink host = resolve_host_symbols(link.inputs, line, workspace.files);
  link.objects = host.objects;
  for (const Input* library : host.libraries) link.libraries.push_back(library->file);
  link.unresolved = find_unresolved_in_objects(host, line, LiveCode(host, line, LiveCode::Degree::certain));
  // Members of archives may well be alternatives, of which a link takes one.
  const auto is_member = [](const Binary* file) { return !file->member.empty(); };
  std::ranges::copy_if(host.duplicates, std::back_inserter(link.duplicates), [&](const Duplicate& duplicate) {
    return has_main || std::ranges::none_of(duplicate.definers, is_member);
  });

  add_device_link(link, {.linker = DeviceLinker::unknown}, offered, {}, workspace);
  for (DeviceLink& device : link.device_links) add_definitions_out_of_reach(device, link);
  note_unread_inputs(link);
  judge_mpi_use(link, workspace.queries);
  judge_gpu_cover(link, workspace.queries);
  return link;
}

}  // namespace accdoctor
