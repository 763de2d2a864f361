#include "toolchains/intel/intel.h"

namespace accdoctor {
namespace {

/// "SYCL" or "OpenMP" if Intel's compilers have put such device code into the file; else empty.
std::string_view offload_model_of(const Binary& file) {
  // It lists the kernels, and stays behind where a link drops their code.
  const Section* names = file.section(".tgtsym");
  const auto has = [&](std::string_view target) {
    return (names != nullptr && llvm::StringRef(names->data).contains(target)) ||
           file.find_section([&](const Section& section) {
             llvm::StringRef name = section.name;
             return name.consume_front("__CLANG_OFFLOAD_BUNDLE__") && name.starts_with(target);
           }) != nullptr;
  };
  if (has("sycl-")) return "SYCL";
  return has("openmp-spir") ? "OpenMP" : "";
}

}  // namespace

bool has_openmp_for_intel_gpus(const Binary* file) { return offload_model_of(*file) == "OpenMP"; }

void note_intel_device_code(Link& link, Workspace& /*workspace*/) {
  for (const Binary* file : link.loaded()) {
    const std::string_view model = offload_model_of(*file);
    if (model.empty()) continue;
    Gap gap{GapKind::device_code, file->name(),
            fmt::format("was compiled for {} devices, and only its host code is checked", model),
            model == "SYCL" ? "Its kernels reach a program or a library only through a link with icpx -fsycl."
                            : "Its regions reach a program or a library only through a link with "
                              "-fiopenmp -fopenmp-targets=spir64."};
    gap.doubts_loose_files = true;
    link.gaps.push_back(std::move(gap));
    return;
  }
}

}  // namespace accdoctor
