#include "toolchains/hip/hip.h"

#include "support/system.h"
#include "toolchains/llvm/offload.h"

namespace accdoctor {
namespace {

constexpr Runtime rocm_library(std::string_view id, std::string_view title, std::string_view symbols,
                               std::string_view libraries) {
  return {{id}, Supplier::toolkit_library, title, "", symbols, libraries, "", ""};
}

constexpr std::array kRuntimes{
    Runtime{runtime_ids::hip, Supplier::library, "the HIP runtime", "__hip[A-Z]*", "hip[A-Z]*", "amdhip64",
            "", ""},
    rocm_library("hiprtc", "hipRTC", "hiprtc[A-Z]*", "hiprtc"),
    rocm_library("hipblaslt", "hipBLASLt", "hipblasLt[A-Z]*", "hipblaslt"),
    rocm_library("hipblas", "hipBLAS", "hipblas[A-Z]*", "hipblas"),
    rocm_library("hipfft", "hipFFT", "hipfft[A-Z]*", "hipfft"),
    rocm_library("hiprand", "hipRAND", "hiprand[A-Z]*", "hiprand"),
    rocm_library("hipsolver", "hipSOLVER", "hipsolver[A-Z]*", "hipsolver"),
    rocm_library("hipsparse", "hipSPARSE", "hipsparse[A-Z]*", "hipsparse"),
    rocm_library("rocblas", "rocBLAS", "rocblas_*", "rocblas"),
    rocm_library("rocfft", "rocFFT", "rocfft_*", "rocfft"),
    rocm_library("rocrand", "rocRAND", "rocrand_*", "rocrand"),
    rocm_library("rocsolver", "rocSOLVER", "rocsolver_*", "rocsolver"),
    rocm_library("rocsparse", "rocSPARSE", "rocsparse_*", "rocsparse"),
    rocm_library("miopen", "MIOpen", "miopen[A-Z]*", "MIOpen"),
    rocm_library("roctx", "ROCTx", "roctx[A-Z]*", "roctx64 rocprofiler-sdk-roctx"),
};

constexpr std::array kOptions{
    OptionRow{"--hip-link -no-hip-rt --hip-version --amdgpu-target --no-offload-arch --offload-compress "
              "--no-offload-compress --offload-compression-level --hipcc-* -use-sharedlib -use-staticlib "
              "--gpu-max-threads-per-block -nogpuinc"},
    OptionRow{"--hip-device-lib --hip-device-lib-path", Arity::flag, Effect::reads},
};

constexpr std::array kMessages{
    MessageForm{Complaint::step_failed, "amdgcn-link command failed"},
};

std::vector<LibraryFolder> rocm_folders(Machine /*machine*/) {
  Words roots{environment_variable("ROCM_PATH"), environment_variable("HIP_PATH")};
  if (const auto hipcc = find_program("hipcc")) roots.push_back(folder_of(folder_of(real_path(*hipcc))));
  roots.emplace_back("/opt/rocm");
  for (const std::string& root : roots) {
    if (!root.empty() && is_file(in_folder(root, "lib/libamdhip64.so")))
      return {{in_folder(root, "lib"), LibraryFolder::Rank::first}};
  }
  return {};
}

/// Clang refuses one processor both with and without a feature.
std::vector<Refusal> foresee_target_refusals(const LinkPlan& plan, const Command& /*command*/) {
  std::vector<Refusal> refusals;
  std::vector<Arch> known;
  for (const Argument& argument : links_hip_code(plan) ? plan.host_arguments : Arguments{}) {
    for (const Arch target : named_hip_targets({argument}).value_or(std::vector<Arch>{})) {
      const auto clashes = [&](Arch other) {
        const auto differ = [](GpuFeature a, GpuFeature b) {
          return (a == GpuFeature::any) != (b == GpuFeature::any);
        };
        return other.processor() == target.processor() &&
               (differ(other.xnack, target.xnack) || differ(other.sramecc, target.sramecc));
      };
      if (any_of(known, clashes))
        refusals.push_back({plan.host_driver.program, argument.name, argument.index});
      known.push_back(target);
    }
  }
  return find_option(plan.host_arguments, "--no-offload-arch=*") == nullptr ? refusals
                                                                            : std::vector<Refusal>{};
}

void complete_hip(Link& link, Workspace& workspace) {
  if (link.subject == Subject::loose_files) link_loose_hip_code(link, workspace);
  find_lost_hip_kernels(link);
}

}  // namespace

bool is_hip_object(const Binary& file) {
  const auto is_mark = [](const Symbol& symbol) {
    return symbol.name.starts_with("__hip_cuid_") || symbol.name.ends_with(".hip");
  };
  return file.kind == FileKind::object &&
         (has_hip_rdc(file) || file.section(kHipSection) != nullptr || any_of(file.symbols, is_mark));
}

bool registers_hip_kernels(const Binary& file) { return file.imports("__hipRegisterFunction"); }

const DriverKind drivers::hipcc{
    .title = "hipcc",
    .cxx_names = "hipcc",
    .unwrap = unwrap_hipcc,
    .options_for = clang_options_for,
    .takes_common_options = true,
    .refuses_unknown_options = true,
    .stops_before_link = "-c -S -E -M -MM -fsyntax-only --genco --emit-static-lib",
    .compile_options = "-Qunused-arguments",
    .first_variable = "HIPCC_LINK_FLAGS_APPEND",
    .passed_variables = "HIPCC_COMPILE_FLAGS_APPEND",
    .uses_shell = true};

extern const Toolchain kHip{.drivers = {&drivers::hipcc},
                            .options = kOptions,
                            .runtimes = kRuntimes,
                            .device_link_symbols = kHipLinkSymbols,
                            .messages = kMessages,
                            .gpus = kAmdGpus,
                            .library_folders = rocm_folders,
                            .question_words = hip_question,
                            .foresee_refusals = foresee_target_refusals,
                            .before_host_link = plan_hip_link,
                            .after_host_link = run_hip_link,
                            .complete = complete_hip};

}  // namespace accdoctor
