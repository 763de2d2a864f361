#pragma once

#include "formats/device/image.h"

namespace accdoctor {

enum class DeviceKind : uint8_t { kernel, function, variable };

/// Where a variable lives. Shared memory is laid out by the device link, and so is never missing.
enum class DeviceSpace : uint8_t { global, managed, constant, shared };

/// A use of one device symbol by another: a call, or an access to data.
struct DeviceUse {
  std::string name;
  std::string source;  // known only from PTX that has line information
  uint32_t line = 0;
};

struct DeviceSymbol {
  std::string name;
  DeviceKind kind = DeviceKind::function;
  Binding binding = Binding::global;
  bool defined = false;
  DeviceSpace space = DeviceSpace::global;
  uint64_t size = 0;  // of a variable
  /// A function's result and then its parameters, as nvlink compares them: v for none, i for up to 4 bytes, l
  /// for 8, bN for a structure of N. Empty where it is not known.
  std::string prototype;
  /// Known only from PTX: the alignment of each of those, 0 unless it is a structure; and whether the result
  /// is stored as a floating-point value. How a parameter is loaded proves nothing about its type.
  std::vector<uint32_t> alignments;
  bool returns_floating = false;

  std::vector<DeviceUse> uses;

  /// Known only from machine code: the registers that a function needs, the most that a kernel may have (0
  /// for no limit), the functions that it calls by name, and the prototypes of those that it calls by
  /// pointer.
  uint32_t registers = 0;
  uint32_t most_registers = 0;
  Words calls;
  Words pointer_calls;

  [[nodiscard]] bool is_definition() const { return defined && binding != Binding::local; }
};

struct DeviceCode {
  std::vector<DeviceSymbol> symbols;
  /// Functions that data points to, such as virtual ones. A device link keeps them all.
  Words address_taken;
  /// Each function whose address code or data takes, and its prototype. Known only from machine code.
  std::vector<std::pair<std::string, std::string>> pointer_targets;
  /// The rest of a cubin's symbol table, such as labels. Only with Detail::names.
  Words other_names;
  /// The CUDA release that built it, where the image says.
  std::optional<Version> toolkit;
  /// Of bitcode that a later LLVM wrote, only the table of symbols can be read. It has no uses, and does not
  /// tell a kernel from another function.
  bool has_only_names = false;
};

/// With `names` the code is not read: symbols have no uses, and no prototype that can be relied on.
enum class Detail : uint8_t { names, all };

std::string_view to_string(DeviceKind kind);

/// Decompresses and reads one of the file's images. Nothing for LTO IR, whose format is not public.
std::optional<DeviceCode> read_device_code(const Binary& file, const Image& image,
                                           Detail detail = Detail::all);

/// The kernels that an image defines. Nothing where they cannot be told, as in LTO IR.
std::optional<Words> kernels_of(const Binary& file, const Image& image);

/// The release in the banner that the CUDA tools leave in their output.
std::optional<Version> find_toolkit_banner(std::string_view text);

/// The architecture of a loose cubin, in either ABI.
Arch cubin_arch(const Binary& cubin);
/// Finished code (ET_EXEC), as opposed to code that still needs a device link.
bool is_final_cubin(std::string_view bytes);
DeviceCode read_cubin(const Binary& owner, std::string_view bytes, Detail detail);
/// Nothing if not even its table of symbols can be read.
std::optional<DeviceCode> read_device_bitcode(const Binary& owner, std::string_view bytes, Detail detail);

/// Whether the first thing after any comments is a .version directive.
bool is_ptx(std::string_view text);
Arch ptx_arch(std::string_view text);
Version ptx_version(std::string_view text);
DeviceCode read_ptx(const Binary& owner, std::string_view text, Detail detail);

}  // namespace accdoctor
