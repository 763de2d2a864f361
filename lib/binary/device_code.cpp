#include "binary/device_code.h"

#include <array>

#include "binary/cubin.h"
#include "binary/fatbin.h"
#include "binary/gcc_sections.h"
#include "binary/ptx.h"

namespace accdoctor {
namespace {

DeviceCode read_gcc_offload(const Binary& file) {
  DeviceCode code;
  for (const Symbol& symbol : read_gcc_offload_symbols(file)) {
    code.symbols.push_back({.name = std::string(symbol.name),
                            .kind = symbol.is_data() ? DeviceKind::variable : DeviceKind::function,
                            .binding = symbol.common ? Binding::weak : symbol.binding,
                            .defined = symbol.defined});
  }
  // Regions are local, so the table leaves them out; their host twins have the same names.
  for (const Symbol& symbol : file.symbols) {
    if (!matches("*._omp_fn.*", symbol.name)) continue;
    const std::string body = ".gnu.offload_lto_" + std::string(symbol.name) + ".";
    for (const Section& section : file.sections) {
      if (!section.name.starts_with(body)) continue;
      code.symbols.push_back({.name = std::string(symbol.name),
                              .kind = DeviceKind::kernel,
                              .binding = Binding::local,
                              .defined = true});
    }
  }
  return code;
}

}  // namespace

std::string_view to_string(DeviceKind kind) {
  constexpr std::array kNames{"kernel", "function", "variable"};
  return kNames.at(static_cast<size_t>(kind));
}

std::optional<DeviceCode> read_device_code(const Binary& file, const Image& image) {
  switch (image.format) {
    case ImageFormat::cubin:
      return read_cubin(file, unpack(file, image));
    case ImageFormat::ptx:
      return read_ptx(file, unpack(file, image));
    case ImageFormat::gcc_offload:
      return read_gcc_offload(file);
    case ImageFormat::lto:
      break;
  }
  return std::nullopt;
}

std::optional<Words> kernels_of(const Binary& file, const Image& image) {
  const std::optional<DeviceCode> code = read_device_code(file, image);
  if (!code) return std::nullopt;
  Words kernels;
  for (const DeviceSymbol& symbol : code->symbols) {
    if (symbol.defined && symbol.kind == DeviceKind::kernel) kernels.push_back(symbol.name);
  }
  return kernels;
}

std::optional<Version> find_toolkit_banner(std::string_view text) {
  constexpr std::string_view kBanner = "Cuda compilation tools, release ";
  const size_t at = text.find(kBanner);
  return at == std::string_view::npos ? std::nullopt : parse_version(text.substr(at + kBanner.size()));
}

}  // namespace accdoctor
