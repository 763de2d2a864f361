#include <tuple>

#include "toolchains/cuda/nvlink.h"

namespace accdoctor {
std::vector<Arch> common_archs(const Files& modules) {
  std::vector<std::vector<Image>> images;
  std::set<Arch> with_machine_code;
  std::set<Arch> all;
  for (const Binary* module : modules) {
    if (is_device_runtime(module)) continue;
    images.push_back(find_relocatable_images(*module));
    for (const Image& image : images.back()) {
      all.insert(image.arch);
      if (image.format == ImageFormat::cubin) with_machine_code.insert(image.arch);
    }
  }
  for (const std::set<Arch>& candidates : {with_machine_code, all}) {
    std::vector<Arch> common;
    append_if(common, candidates, [&](Arch arch) {
      return all_of(images,
                    [&](const auto& own) { return own.empty() || choose_image(own, arch) != nullptr; });
    });
    // nvcc refuses a plain target beside the family target of its number.
    const std::vector<Arch> both = common;
    std::erase_if(common,
                  [&](Arch arch) { return arch.suffix == '\0' && contains(both, Arch{arch.number, 'f'}); });
    if (!common.empty()) return common;
  }
  return {};
}

Words module_ids(const Binary& file, std::string_view prefix, bool defined) {
  Words ids;
  for (const Symbol& symbol : file.symbols) {
    if (symbol.binding != Binding::local && symbol.defined == defined && symbol.name.starts_with(prefix)) {
      ids.emplace_back(symbol.name.substr(prefix.size()));
    }
  }
  return ids;
}

bool is_device_link_object(const Binary& file) {
  return file.kind == FileKind::object && !has_rdc(file) &&
         !module_ids(file, kRegistrationPrefix, true).empty();
}

bool is_device_runtime(const Binary* file) { return library_stem(file->path) == "cudadevrt"; }

bool has_rdc_definitions(const Binary& file) {
  return any_of(find_relocatable_images(file), [&](const Image& image) {
    const std::optional<DeviceCode> code = read_device_code(file, image, Detail::names);
    return code && any_of(code->symbols, [](const DeviceSymbol& symbol) {
             return symbol.defined && symbol.binding == Binding::global;
           });
  });
}

}  // namespace accdoctor
