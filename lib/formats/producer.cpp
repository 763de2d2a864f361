#include "formats/producer.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/BinaryFormat/ELF.h>

#include "abi/microsoft_name.h"
#include "formats/coff/coff.h"
#include "formats/device/bundle.h"
#include "formats/device/device_code.h"
#include "formats/elf/elf.h"

namespace accdoctor {
namespace {

struct Stamp {
  std::string_view name;
  Language language;
};

// NVC++ stamps C files too.
constexpr std::array kNvhpcStamps{Stamp{"PGC ", Language::c},
                                  Stamp{"PGCC ", Language::unknown},
                                  Stamp{"PGC++ ", Language::cxx},
                                  Stamp{"PGF90 ", Language::fortran},
                                  Stamp{"PGFTN ", Language::fortran},
                                  Stamp{"NVC++ ", Language::unknown},
                                  Stamp{"NVFORTRAN ", Language::fortran}};

// What still shows the family after stripping.
constexpr std::string_view kNvhpcImports =
    "__pgi* __PGI_CUDA_LOC __NV_CUDA_LOC pgf90* pghpf* Mcuda_compiled __acc_compiled __nv_init_env __nvomp_* "
    "__nv_mcuda* __mth_i_* __c_mcopy[0-9]* __c_mset[0-9]* __c_mzero[0-9]*";
constexpr std::string_view kNvhpcLibraries =
    "libnvc.so libnvf.so libnvomp.so libpgc.so libpgf90.so libacchost.so libaccg.so "
    "libpgmp.so libpgmath.so libpgftnrtl.so libnvcpumath* libnvhpc* libcudafor*";

/// The stamp is "NAME MAJOR.MINOR-PATCH", in .comment up to 18.10 and in .debug_str since.
void read_nvhpc_stamps(std::string_view strings, Producer& producer) {
  for (llvm::StringRef text : llvm::split(strings, '\0')) {
    text = text.ltrim(' ');
    for (const Stamp& stamp : kNvhpcStamps) {
      if (!text.starts_with(stamp.name)) continue;
      const std::optional<Version> version = parse_version(text.substr(stamp.name.size()));
      if (!version) continue;
      producer.family = Family::nvhpc;
      producer.version = std::max(producer.version, version);
      producer.language = std::max(producer.language, stamp.language);
    }
  }
}

/// "GCC: (Debian 12.2.0-14) 12.2.0", "Debian clang version 19.1.4".
Producer read_host_stamps(std::string_view comments) {
  constexpr std::array<std::pair<std::string_view, Family>, 3> kVendors{
      {{"Cray ", Family::cray}, {"IBM XL ", Family::ibm}, {"Intel(R) ", Family::intel}}};
  for (const llvm::StringRef text : llvm::split(comments, '\0')) {
    for (const auto& [mark, family] : kVendors) {
      if (!text.contains(mark) || text.starts_with("GCC: ")) continue;
      Producer vendor{family};
      for (const llvm::StringRef word : llvm::split(text, ' ')) {
        if (!vendor.version) vendor.version = parse_version(word.ltrim("Vv"));
      }
      return vendor;
    }
  }
  Producer gcc;
  for (const llvm::StringRef text : llvm::split(comments, '\0')) {
    if (text.contains("clang version ") || text.contains("flang version ")) {
      return {Family::clang, parse_version(text.split("lang version ").second)};
    }
    if (text.starts_with("GCC: "))
      gcc = {Family::gcc, std::max(gcc.version, parse_version(text.split(") ").second))};
  }
  return gcc;
}

/// COFF has no .comment, and of the host compilers only GCC leaves its name.
Producer read_windows_marks(const Binary& file) {
  const Section* constants = file.section(file.is_linked() ? ".rdata" : ".rdata$zzz");
  if (const size_t at = constants == nullptr ? std::string_view::npos : constants->data.find("GCC: (");
      at != std::string_view::npos)
    return read_host_stamps(constants->data.substr(at, constants->data.find('\0', at) - at));
  // The libraries that an object asks the linker for.
  if (const Section* options = file.section(".drectve");
      options != nullptr && llvm::StringRef(options->data).contains_insensitive("libifcore"))
    return {.family = Family::intel, .language = Language::fortran};
  if (file.section(".llvm_addrsig") != nullptr) return {Family::clang};
  // link.exe lists the tools that took part, before the PE header.
  constexpr size_t kDosPart = 1024;
  const bool is_by_msvc = file.is_linked()
                              ? file.bytes.substr(0, kDosPart).find("Rich") != std::string_view::npos
                              : contains(file.symbols, "@comp.id", &Symbol::name);
  return {is_by_msvc || is_for_whole_program(file) ? Family::msvc : Family::unknown};
}

/// ifort and ifx leave a stamp only with -g.
std::optional<Producer> find_intel_marks(const Binary& file) {
  constexpr std::string_view kStamp = "Intel(R) Fortran ";
  if (const Section* strings = file.kind == FileKind::object && file.section(".comment") == nullptr
                                   ? file.section(".debug_str")
                                   : nullptr) {
    const std::string text(read_section(file, *strings));
    if (const size_t at = text.find(kStamp); at != std::string::npos)
      return Producer{Family::intel, parse_version(text.substr(at + kStamp.size())), Language::fortran};
  }
  const auto is_module = [](const Symbol& symbol) { return symbol.defined && symbol.name.ends_with("._"); };
  if (any_of(file.symbols, is_module) ||
      file.imports(
          "for_set_reentrancy for_rtl_init_ for_write_seq* for_write_int_* for_read_seq* for_stop_core* "
          "for_*alloc_allocatable* for_cpystr _intel_fast_mem* __intel_new_feature_proc_init "
          "__ildata_included"))
    return Producer{Family::intel};
  return std::nullopt;
}

Language language_of(const Binary& object) {
  if (object.imports("_gfortran_* _FortranA* pgf90* pghpf*")) return Language::fortran;
  for (const Symbol& symbol : object.symbols) {
    if (symbol.type != llvm::ELF::STT_FILE) continue;
    if (matches("*.f *.for *.ftn *.f[0-9][0-9] *.cuf firmodule", lower(symbol.name)))
      return Language::fortran;
    if (matches("*.cpp *.cc *.cxx *.C *.c++ *.cu *.hip", symbol.name)) return Language::cxx;
    if (matches("*.c", symbol.name)) return Language::c;
  }
  // MSVC does not name the source there.
  if (object.is_coff && any_of(object.symbols, [](const Symbol& symbol) {
        return symbol.type == llvm::ELF::STT_FUNC && is_microsoft_name(symbol.name);
      }))
    return Language::cxx;
  return object.imports("__gxx_personality_v0") ? Language::cxx : Language::unknown;
}

/// The comment does not tell, since Clang may be nvcc's host compiler.
bool is_clangs_cuda(const Binary& object) {
  return contains(object.symbols, std::string_view("__cuda_module_ctor"), &Symbol::name);
}

Producer identify_part(const Binary& file) {
  if (file.machine == Machine::gpu) return {.family = is_device_bundle(file) ? Family::clang : Family::nvcc};
  Producer producer;
  for (const Section& section : file.sections) {
    if (section.name == ".comment" || section.name == ".debug_str" || section.name == ".dbginfo") {
      read_nvhpc_stamps(read_section(file, section), producer);
    }
  }
  const auto is_nvhpc_library = [](const std::string& name) { return matches(kNvhpcLibraries, name); };
  if (producer.family == Family::nvhpc || file.imports(kNvhpcImports) ||
      any_of(file.dynamic.needed, is_nvhpc_library)) {
    producer.family = Family::nvhpc;
  } else if (file.section(".nvFatBinSegment") != nullptr && !is_clangs_cuda(file)) {
    producer.family = Family::nvcc;
  } else if (file.is_coff) {
    producer = read_windows_marks(file);
  } else if (const Section* comments = file.section(".comment")) {
    producer = read_host_stamps(comments->data);
  }
  if (producer.family <= Family::gcc) producer = find_intel_marks(file).value_or(producer);
  if (producer.family == Family::unknown && file.imports("GOACC_* _gfortran_*"))
    producer.family = Family::gcc;
  if (producer.language == Language::unknown && file.kind == FileKind::object)
    producer.language = language_of(file);
  return producer;
}

std::optional<Version> find_toolkit(const Binary& file) {
  for (const Binary* part : file.parts()) {
    const std::vector<Image>& images = find_images(*part);
    for (const ImageFormat format : {ImageFormat::cubin, ImageFormat::ptx}) {
      const auto image = std::ranges::find(images, format, &Image::format);
      const std::optional<DeviceCode> code =
          image == images.end() ? std::nullopt : read_device_code(*part, *image, Detail::names);
      if (code && code->toolkit) return code->toolkit;
    }
  }
  return std::nullopt;
}

}  // namespace

std::string_view to_string(Family family) {
  constexpr std::array kNames{"unknown", "msvc", "clang", "gcc", "cray", "ibm", "intel", "nvcc", "nvhpc"};
  return kNames.at(static_cast<size_t>(family));
}

Producer identify_producer(const Binary& file) {
  Producer best;
  for (const Binary* part : file.parts()) {
    const Producer next = part->known_producer
                              ? *part->known_producer
                              : part->derived.get<Producer>([&] { return identify_part(*part); });
    if (std::tie(next.family, next.version) >= std::tie(best.family, best.version)) best = next;
  }
  return best;
}

Producer identify_producer_fully(const Binary& file) {
  Producer producer = identify_producer(file);
  if (producer.family == Family::nvcc) producer.version = find_toolkit(file);
  return producer;
}

std::set<std::string_view> nvfortran_modules_in(const Binary& file) {
  constexpr uint64_t kLargestStub = 16;
  std::set<std::string_view> modules;
  if (file.is_coff) return modules;
  for (const Symbol& symbol : file.symbols) {
    if (symbol.is_definition() && !symbol.is_data() && symbol.size <= kLargestStub &&
        matches("[a-z]*_", symbol.name)) {
      modules.insert(symbol.name.substr(0, symbol.name.size() - 1));
    }
  }
  return modules;
}

int clang_release_of(const Binary& file) {
  const Producer producer = identify_producer(file);
  return producer.family == Family::clang ? producer.version.value_or(Version{}).major : 0;
}

}  // namespace accdoctor
