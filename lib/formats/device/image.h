#pragma once

#include "abi/arch.h"
#include "formats/binary.h"

namespace accdoctor {

enum class ImageFormat : uint8_t {
  cubin,
  ptx,
  lto,  // NVIDIA's
  gcc_offload,
  bitcode,      // LLVM's, for any device
  code_object,  // AMD's machine code
  other,        // for a device that is not known
  host,         // for a CPU that serves as OpenMP's device
};
/// The runtime that loads an image.
enum class OffloadModel : uint8_t { cuda, openmp, hip, other };
enum class Compression : uint8_t { none, zlib, lz4, zstd };

struct DeviceCode;

/// One piece of device code, still packed.
struct Image {
  ImageFormat format = ImageFormat::cubin;
  Arch arch;
  Compression compression = Compression::none;
  std::string_view section;
  std::string_view payload;
  uint64_t size = 0;  // once unpacked
  /// Where it starts in what the payload unpacks to, if a whole bundle is packed as one.
  uint64_t offset = 0;
  Version ptx_version;
  /// Where its fatbin starts. The images of one fatbin are the same code, and a GPU takes one of them.
  const char* fatbin = nullptr;
  /// An image out of a snapshot has its names in place of a payload, and stands for all that are like it.
  const DeviceCode* known_code = nullptr;
  size_t copies = 1;
  OffloadModel model = OffloadModel::cuda;
  /// LLVM's name for the kind of device, where its container gives one.
  std::string_view triple;
  /// The target as that container spells it, and whether Clang's linker wrapper has yet to link the image.
  std::string_view processor;
  bool awaits_link = false;

  /// Otherwise the link chooses the GPU, or the device is no GPU that is known.
  [[nodiscard]] bool names_gpu() const {
    return format != ImageFormat::gcc_offload && format != ImageFormat::other &&
           (triple.empty() || arch != Arch{});
  }
  [[nodiscard]] bool is_linked_by_gcc() const { return format == ImageFormat::ptx && section == ".rodata"; }
};

inline constexpr std::string_view kRdcSection = "__nv_relfatbin";
/// Whether it holds device code, and nothing else.
bool is_device_section(std::string_view name);

std::string_view to_string(ImageFormat format);
std::string_view to_string(Compression compression);
/// "sm_90", "compute_90" or "lto_90"; "any" for GCC's code, whose target the link chooses.
std::string arch_name(const Image& image);

/// Every image in a file that is not an archive. Searches all of its sections of data.
const std::vector<Image>& find_images(const Binary& file);
/// The images of each fatbin.
std::vector<std::span<const Image>> by_fatbin(const std::vector<Image>& images);
/// Only the images that a device link can take.
std::vector<Image> find_relocatable_images(const Binary& file);

/// Whether it holds relocatable device code (RDC).
bool has_rdc(const Binary& file);
/// Whether one of the images is finished machine code.
bool has_final_image(const Binary& file, const std::vector<Image>& images);

/// Whether a linked file has the PTX that GCC's link makes of offload regions.
bool has_linked_gcc_image(const Binary& file);

}  // namespace accdoctor
