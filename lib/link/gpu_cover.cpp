#include "link/gpu_cover.h"

#include <algorithm>

#include "support/lists.h"

namespace accdoctor {
namespace {

using Fatbin = std::span<const Image>;

/// Nothing where they cannot be told, as in LTO IR.
std::optional<Words> kernels_of(const Binary& file, const Image& image) {
  const std::optional<DeviceCode> code = read_device_code(file, image);
  if (!code) return std::nullopt;
  Words kernels;
  for (const DeviceSymbol& symbol : code->symbols) {
    if (symbol.defined && symbol.kind == DeviceKind::kernel) kernels.push_back(symbol.name);
  }
  return kernels;
}

bool may_have_kernels(const Binary& file, const Image& image) { return kernels_of(file, image) != Words{}; }

class Judge {
 public:
  Judge(const Link& link, const Binary& file, std::optional<Arch> gpu)
      : link_(link), file_(file), gpu_(gpu) {}

  [[nodiscard]] std::optional<GpuShortfall> judge(const std::vector<Fatbin>& fatbins) const {
    std::vector<const Image*> chosen;
    std::vector<Fatbin> lacking;
    for (const Fatbin fatbin : fatbins) {
      if (const Image* image = choose(fatbin)) {
        chosen.push_back(image);
      } else {
        lacking.push_back(fatbin);
      }
    }
    if (std::ranges::none_of(lacking, [&](Fatbin fatbin) { return matters(fatbin); })) return std::nullopt;
    GpuShortfall shortfall{
        .file = &file_, .gpu = gpu_, .fatbins = lacking.size(), .of_fatbins = fatbins.size()};
    // A vendor's library holds many fatbins for other GPUs only, and chooses among them.
    const bool is_vendors_member = !file_.member.empty() && is_compiler_library(file_.path);
    shortfall.in_part =
        is_vendors_member || (file_.is_linked() && std::ranges::any_of(chosen, [&](const Image* image) {
                                return may_have_kernels(file_, *image);
                              }));
    describe(lacking, shortfall);
    return shortfall;
  }

 private:
  /// The driver links a program's relocatable images when its final one will not do, so those count as well.
  [[nodiscard]] const Image* choose(Fatbin fatbin) const {
    if (const Image* image = choose_image_to_run(fatbin, gpu_, link_.targets.driver)) return image;
    if (file_.is_linked() || fatbin.front().section != kRdcSection) return nullptr;
    // The device link is still to come, and may turn PTX into machine code.
    const auto device = std::ranges::find_if(
        link_.device_links, [&](const DeviceLink& one) { return contains(one.modules, &file_); });
    if (device == link_.device_links.end() || device->archs.empty() || device->hypothetical)
      return choose_image_to_run(fatbin, gpu_, std::nullopt);
    for (const Arch target : device->archs) {
      const Image* image = choose_image(fatbin, target);
      if (image != nullptr && (!gpu_ || machine_code_fits(target, *gpu_))) return image;
    }
    return nullptr;
  }

  /// A file without kernels needs no image, unless it lends device functions to others.
  [[nodiscard]] bool matters(Fatbin fatbin) const {
    if (!file_.is_linked() && fatbin.front().section == kRdcSection && has_rdc_definitions(file_))
      return true;
    return kernels_of(file_, *choose_image(fatbin, std::nullopt)).value_or(Words{}) != Words{};
  }

  void describe(const std::vector<Fatbin>& lacking, GpuShortfall& shortfall) const {
    constexpr uint64_t kMostBytesToList = uint64_t{64} << 20;
    uint64_t bytes = 0;
    for (const Fatbin fatbin : lacking) {
      for (const Image& image : fatbin) add_unique(shortfall.built_for, arch_name(image));
      if (const Image* ptx = choose_image_to_run(fatbin, gpu_, std::nullopt)) {
        shortfall.needs_driver =
            std::max(shortfall.needs_driver.value_or(Version{}), driver_for_ptx(ptx->ptx_version));
      }
      bytes += fatbin.front().size;
    }
    if (shortfall.in_part || bytes > kMostBytesToList) return;
    for (const Fatbin fatbin : lacking) {
      for (const std::string& kernel :
           kernels_of(file_, *choose_image(fatbin, std::nullopt)).value_or(Words{}))
        add_unique(shortfall.kernels, kernel);
    }
  }

  const Link& link_;
  const Binary& file_;
  std::optional<Arch> gpu_;
};

/// GCC compiles its offload code to PTX at the link.
void judge_gcc_offload(const Link& link, std::vector<GpuShortfall>& shortfalls) {
  for (const DeviceLink& device : link.device_links) {
    for (const Arch gpu : link.targets.gpus) {
      if (device.linker != DeviceLinker::gcc || device.archs.front().number <= gpu.number) continue;
      for (const Binary* module : device.modules) {
        shortfalls.push_back(
            {.file = module, .gpu = gpu, .built_for = {to_string(device.archs.front(), "compute_")}});
      }
    }
  }
}

}  // namespace

std::vector<GpuShortfall> find_gpu_shortfalls(const Link& link) {
  std::vector<std::optional<Arch>> gpus(link.targets.gpus.begin(), link.targets.gpus.end());
  if (gpus.empty() && !link.targets.driver) return {};
  if (gpus.empty()) gpus.emplace_back();
  std::vector<GpuShortfall> shortfalls;
  for (const Binary* file : link.loaded()) {
    // A device link is judged by its modules.
    if (is_device_link_object(*file) || is_device_runtime(file)) continue;
    std::vector<Image> images = find_images(*file);
    std::erase_if(images, [](const Image& image) { return image.format == ImageFormat::gcc_offload; });
    const std::vector<Fatbin> fatbins = by_fatbin(images);
    for (const std::optional<Arch>& gpu : gpus) {
      if (std::optional<GpuShortfall> shortfall = Judge(link, *file, gpu).judge(fatbins))
        shortfalls.push_back(std::move(*shortfall));
    }
  }
  judge_gcc_offload(link, shortfalls);
  return shortfalls;
}

}  // namespace accdoctor
