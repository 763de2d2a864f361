#include "formats/device/image.h"

#include <llvm/BinaryFormat/ELF.h>

#include "formats/device/bundle.h"
#include "formats/device/device_code.h"
#include "formats/device/fatbin.h"
#include "formats/device/offload_binary.h"
#include "formats/elf/gcc_sections.h"

namespace accdoctor {
namespace {

/// Sections that hold images in one known form. Any other section is searched for fatbins.
struct Container {
  std::string_view sections;
  std::vector<Image> (*read)(const Binary&, const Section&);
};

constexpr std::array kContainers{
    Container{kRdcSection, read_fatbins},
    Container{kHipSection, read_bundles},
    Container{kHipRdcSections, read_bundle_section},
    Container{kIntelSections, read_intel_section},
    Container{kOffloadSection, read_offload_binaries},
    Container{kPartlyLinkedOffloadSection, read_offload_binaries},
};

std::vector<Image> images_in(const Binary& file, const Section& section) {
  const auto* container =
      find_if(kContainers, [&](const Container& known) { return matches(known.sections, section.name); });
  return container == kContainers.end() ? search_fatbins(section) : container->read(file, section);
}

Image plain_image(ImageFormat format, Arch arch, std::string_view section, std::string_view bytes) {
  return {.format = format,
          .arch = arch,
          .section = section,
          .payload = bytes,
          .size = bytes.size(),
          .ptx_version = format == ImageFormat::ptx ? ptx_version(bytes) : Version{},
          .fatbin = bytes.data()};
}

/// GCC's offload compiler embeds each PTX module as one C string.
void find_embedded_ptx(const Section& section, std::vector<Image>& images) {
  const std::string_view data = section.data;
  for (size_t at = data.find(".target sm_"); at != std::string_view::npos;
       at = data.find(".target sm_", at)) {
    const size_t start = data.rfind('\0', at) + 1;
    at = std::min(data.find('\0', at), data.size());
    std::string_view text = data.substr(start, at - start);
    text.remove_prefix(std::min(text.find(".version"), text.size()));
    if (is_ptx(text)) images.push_back(plain_image(ImageFormat::ptx, ptx_arch(text), section.name, text));
  }
}

std::vector<Image> search_file(const Binary& file) {
  if (file.kind == FileKind::cubin)
    return {plain_image(ImageFormat::cubin, cubin_arch(file), "", file.bytes)};
  if (file.kind == FileKind::ptx)
    return {plain_image(ImageFormat::ptx, ptx_arch(file.bytes), "", file.bytes)};
  if (file.kind == FileKind::fatbin)
    return (is_device_bundle(file) ? read_bundles : read_fatbins)(file, {.data = file.bytes});
  if (file.is_linked() && file.sections.empty()) return search_fatbins({.data = file.bytes});

  std::vector<Image> images;
  const bool gcc_registers_images = file.imports("GOMP_offload_register*") ||
                                    (file.is_linked() && file.section(".gnu.offload_funcs") != nullptr);
  for (const Section& section : file.sections) {
    // These two kinds are most of a large file.
    if ((section.flags & llvm::ELF::SHF_EXECINSTR) != 0 || section.name.starts_with(".debug_")) continue;
    append(images, images_in(file, section));
    if (gcc_registers_images && section.name == ".rodata") find_embedded_ptx(section, images);
  }
  if (has_gcc_offload(file))
    images.push_back({.format = ImageFormat::gcc_offload, .section = ".gnu.offload_lto_"});
  return images;
}

}  // namespace

bool is_device_section(std::string_view name) {
  return name == ".nv_fatbin" || name == kRdcSection || name == kHipSection || name == kOffloadSection;
}

std::string_view to_string(ImageFormat format) {
  constexpr std::array kNames{"cubin",   "ptx",         "lto",   "gcc-offload",
                              "bitcode", "code-object", "other", "host"};
  return kNames.at(static_cast<size_t>(format));
}

std::string_view to_string(Compression compression) {
  constexpr std::array kNames{"none", "zlib", "lz4", "zstd"};
  return kNames.at(static_cast<size_t>(compression));
}

std::string arch_name(const Image& image) {
  if (image.format == ImageFormat::gcc_offload) return "any";
  if (!image.names_gpu()) return image.triple.empty() ? "unknown" : std::string(image.triple);
  if (image.format == ImageFormat::ptx) return to_string(image.arch, "compute_");
  return image.format == ImageFormat::lto ? to_string(image.arch, "lto_") : to_string(image.arch);
}

const std::vector<Image>& find_images(const Binary& file) {
  if (file.known_images) return *file.known_images;
  return file.derived.get<std::vector<Image>>([&] { return search_file(file); });
}

std::vector<std::span<const Image>> by_fatbin(const std::vector<Image>& images) {
  std::vector<std::span<const Image>> fatbins;
  for (auto start = images.begin(); start != images.end();) {
    const auto end =
        std::find_if(start, images.end(), [&](const Image& image) { return image.fatbin != start->fatbin; });
    fatbins.emplace_back(start, end);
    start = end;
  }
  return fatbins;
}

std::vector<Image> find_relocatable_images(const Binary& file) {
  if (file.machine == Machine::gpu) {
    const std::vector<Image>& images = find_images(file);
    return has_final_image(file, images) ? std::vector<Image>{} : images;
  }
  const Section* section = file.section(kRdcSection);
  return section == nullptr ? std::vector<Image>{} : read_fatbins(file, *section);
}

bool has_rdc(const Binary& file) {
  if (file.machine != Machine::gpu) return file.section(kRdcSection) != nullptr;
  const std::vector<Image> images = find_relocatable_images(file);
  return contains(images, ImageFormat::cubin, &Image::format);
}

bool has_final_image(const Binary& file, const std::vector<Image>& images) {
  return any_of(images, [&](const Image& image) {
    if (image.awaits_link) return false;
    if (image.format == ImageFormat::host || image.format == ImageFormat::code_object) return true;
    return image.format == ImageFormat::cubin && image.section != kRdcSection &&
           is_final_cubin(unpack(file, image).bytes);
  });
}

bool has_linked_gcc_image(const Binary& file) { return any_of(find_images(file), &Image::is_linked_by_gcc); }

}  // namespace accdoctor
