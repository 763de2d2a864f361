#include "toolchains/cuda/nvlink.h"
#include "toolchains/nvhpc/nvhpc.h"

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
  append_if(finished, images, [&](const Image& image) { return has_final_image(file, {image}); });
  return !relocatable.empty() && none_of(kernels_in(file, finished), [&](const std::string& kernel) {
    return relocatable.contains(kernel);
  });
}

const Binary& nvhpc_device_link_object(const Link& link, FileStore& store) {
  Binary object{.path = "NVHPC's device link", .kind = FileKind::object, .machine = link.machine};
  // With -cuda it registers nvcc's modules as well.
  if (nvhpc_mode(link.plan).cuda && !link.device_links.empty() &&
      link.device_links.front().linker == &device_linkers::nvhpc) {
    object = device_link_object(link.device_links.front(), object.path, link.machine, store);
  }
  for (const std::string& name : split(kNvhpcDeviceLinkSymbols, ' ')) {
    object.symbols.push_back({.name = store.intern(name), .binding = Binding::weak, .defined = true});
  }
  return store.adopt(std::move(object));
}

}  // namespace

void add_nvhpc_objects(LinkInProgress& progress) {
  Link& link = progress.link;
  if (!is_by_nvhpc(link.plan)) return;
  // The nvfortran that is built on Flang puts main into the user's object.
  if (any_of(link.inputs, [](const Input& input) { return input.file->defines("_QQmain"); }))
    link.plan.main_program = "";
  if (nvhpc_mode(link.plan).links_device_code())
    progress.added.push_back(&nvhpc_device_link_object(link, progress.workspace.files));
}

void find_unlinked_nvhpc_code(LinkInProgress& progress) {
  if (const Symbol* mark = progress.definition_in_objects("__PGI_CUDA_LOC"); mark != nullptr && !mark->common)
    return;
  append_if(progress.link.unlinked_device_code, progress.link.objects,
            [](const Binary* object) { return is_nvhpc_module(*object) && has_rdc_definitions(*object); });
}

void find_unlinked_nvhpc_code(Link& finished, Workspace& /*workspace*/) {
  if (finished.subject != Subject::finished_file) return;
  append_if(finished.unlinked_device_code, finished.loaded(),
            [](const Binary* file) { return lacks_nvhpc_device_link(*file); });
}

}  // namespace accdoctor
