#include "toolchains/nvhpc/flags.h"

#include "support/system.h"
#include "toolchains/cuda/cuda.h"
#include "toolchains/gnu/gnu.h"
#include "toolchains/llvm/llvm.h"
#include "toolchains/nvhpc/nvhpc.h"

namespace accdoctor {
namespace {

using namespace runtime_ids;

constexpr Version kFirstHpcSdk{20, 7};
constexpr Version kFirstWithMemoryModes{24, 5};
constexpr Version kFirstWithTesla{14, 1};  // -ta=nvidia before
// Up to here, -cuda alone links no OpenACC library. From 25.1 it does; in between is not known.
constexpr Version kLastSeparateCuda{23, 5};

bool has(const Arguments& arguments, std::string_view patterns) {
  return find_option(arguments, patterns) != nullptr;
}

bool is_on(const Arguments& arguments, const std::string& on, const std::string& off) {
  const Argument* last = find_option(arguments, on + " " + off);
  return last != nullptr && !matches(off, last->name);
}

bool openacc_targets_gpu(const Arguments& arguments, bool by_default) {
  const Argument* last = find_option(arguments, "-ta[=:]* -acc[=:]*gpu* -acc[=:]*host* -acc[=:]*multicore*");
  return last == nullptr ? by_default : matches("*gpu* *tesla* *nvidia*", last->name);
}

/// PGI takes the GPUs and the memory mode as one list, after -ta or else after -Mcuda.
Words with_pgi_targets(const Words& flags, Words list, const std::string& accelerator) {
  constexpr std::string_view kTesla = "-ta=tesla";
  Words result;
  for (const std::string& flag : flags) {
    const bool is_target = flag.starts_with(kTesla);
    if (is_target) append(list, split(flag.substr(kTesla.size()), ':'));
    add_unique(result, is_target ? accelerator : flag);
  }
  const auto target = std::ranges::find(result, contains(result, accelerator) ? accelerator : "-Mcuda");
  if (target != result.end() && !list.empty()) *target += (*target == "-Mcuda" ? "=" : ":") + join(list, ",");
  return result;
}

void add_cuda_libraries(const Arguments& arguments, std::vector<RuntimeId>& runtimes) {
  for (const Runtime& row : all_runtimes()) {
    if (row.supplier != Supplier::toolkit_library) continue;
    const std::string name = row.id == nvtx ? "nvtx" : split(row.libraries, ' ').front();
    // cuSOLVER needs cuBLAS and cuSPARSE, so its flag brings them too.
    const bool implied = (row.id == cublas || row.id == cusparse) && has(arguments, "-*cudalib*cusolver*");
    if (implied || has(arguments, "-cudalib -Mcudalib -*cudalib[=:]*" + name + "*"))
      runtimes.push_back(row.id);
  }
  if (contains(runtimes, cublas)) runtimes.push_back(nvhpc_cublas_wrappers);
}

/// None if one of them is a set that the driver chooses, such as ccall.
std::vector<Arch> named_archs(const Arguments& arguments) {
  std::vector<Arch> archs;
  for (const Argument& argument : arguments) {
    if (!matches("-gpu* -ta[=:]* -Mcuda=*", argument.name)) continue;
    std::string list = join(argument.words, ",");
    std::ranges::replace_if(list, [](char c) { return c == '=' || c == ':'; }, ',');
    for (const std::string& word : split(list, ',')) {
      const std::optional<Arch> arch = parse_arch(word);
      if (!arch && word.starts_with("cc")) return {};
      if (arch) add_unique(archs, *arch);
    }
  }
  return archs;
}

}  // namespace

NvhpcMode read_nvhpc_mode(const Driver& driver, const Arguments& arguments, std::optional<Version> release) {
  const bool openacc = is_on(arguments, "-acc -acc[=:]* -ta[=:]* -fopenacc", "-noacc");
  // -target holds for each model that names none itself.
  const Argument* target = find_option(arguments, "-target -target=*");
  const bool has_target = target != nullptr;
  const bool all_for_gpu = has_target && matches("*gpu*", target->words.back());
  const bool openmp_gpu = is_on(arguments, all_for_gpu ? "-mp -mp[=:]* -fopenmp" : "-mp[=:]*gpu*", "-nomp");
  const bool stdpar = has(arguments, "-stdpar -stdpar[=:]*");
  const bool stdpar_gpu = has(arguments, "-stdpar -stdpar[=:]*gpu*");
  const bool cuda_source = any_of(arguments, [](const Argument& argument) {
    return (argument.role == Role::source || argument.role == Role::input) &&
           matches("*.cuf *.CUF *.cu", argument.values.front());
  });
  const bool fortran =
      driver.language == Language::fortran || has(arguments, "-fortranlibs -pgf90libs -pgf77libs");

  NvhpcMode mode{
      .offload = openacc || openmp_gpu || stdpar,
      .gpu =
          (openacc && openacc_targets_gpu(arguments, !has_target || all_for_gpu)) || openmp_gpu || stdpar_gpu,
      .openmp_gpu = openmp_gpu,
      .cuda = cuda_source || stdpar_gpu || has(arguments, "-cuda -cuda[=:]* -Mcuda* -cudalib* -cudaforlibs"),
      .nordc = has(arguments, "-gpu*nordc* -ta*nordc* -Mcuda*nordc*"),
      .fortran_main = driver.language == Language::fortran && !has(arguments, "-Mnomain -shared")};
  // libnvomp is on every line, and answers to LLVM's and GCC's OpenMP calls as well.
  mode.runtimes = {nvhpc_support, nvhpc_openmp, nvhpc_openmp_offload, llvm_openmp, llvm_offload, gcc_openmp};
  const auto add_if = [&](bool condition, const std::vector<RuntimeId>& ids) {
    if (condition) append(mode.runtimes, ids);
  };
  add_if(fortran, {nvhpc_fortran, flang});
  add_if(driver.language == Language::cxx || has(arguments, "-c++libs -pgc++libs -pgcpplibs"), {cxx});
  add_if(mode.offload || mode.cuda, {nvhpc_offload_support, nvhpc_openmp_registration, cuda_driver});
  add_if(mode.offload || (mode.cuda && (!release || release > kLastSeparateCuda)),
         {nvhpc_openacc, nvhpc_multicore, nvhpc_pinned});
  add_if(mode.cuda, {nvhpc_cuda, cudart, cuda_device_runtime});
  add_if((mode.cuda && fortran) || has(arguments, "-cudaforlibs"), {nvhpc_cuda_fortran});
  add_if(stdpar || has(arguments, "-gpu*managed* -gpu*unified* -ta*managed*"), {nvhpc_managed});
  add_cuda_libraries(arguments, mode.runtimes);
  mode.archs = named_archs(arguments);
  return mode;
}

NvhpcSpelling NvhpcSpelling::of_driver(const Driver& driver, std::optional<Version> release) {
  if (file_name(driver.program).starts_with("pg")) return NvhpcSpelling(release.value_or(kFirstWithTesla));
  return NvhpcSpelling(release >= kFirstHpcSdk ? release : std::nullopt);
}

bool NvhpcSpelling::is_pgi() const { return release_ && *release_ < kFirstHpcSdk; }

std::string NvhpcSpelling::product() const {
  return std::string(is_pgi() ? "PGI" : "NVHPC") + (release_ ? " " + to_string(*release_) : "");
}

std::string NvhpcSpelling::driver(Language language) const {
  if (language == Language::fortran) return is_pgi() ? "pgfortran" : "nvfortran";
  if (language == Language::cxx) return is_pgi() ? "pgc++" : "nvc++";
  return is_pgi() ? "pgcc" : "nvc";
}

Words NvhpcSpelling::flags(const Runtime& runtime) const {
  std::string flags(is_pgi() ? runtime.pgi_flag : runtime.flag);
  if (release_ && release_ < kFirstWithMemoryModes)
    flags = replaced(replaced(flags, "mem:managed", "managed"), "mem:separate:pinnedalloc", "pinned");
  return split(flags, ' ');
}

Words NvhpcSpelling::flags(const std::vector<RuntimeId>& runtimes, const std::vector<Arch>& archs) const {
  const auto needs = [&](RuntimeId id) { return contains(runtimes, id); };
  const bool openmp_gpu = needs(nvhpc_openmp_offload) || needs(nvhpc_openmp_registration);
  Words result;
  for (const Runtime& row : all_runtimes()) {
    const bool implied =
        (row.id == nvhpc_offload_support && (openmp_gpu || needs(nvhpc_cuda) || needs(nvhpc_multicore))) ||
        (row.id == nvhpc_openacc && needs(nvhpc_multicore) && archs.empty()) ||
        (row.id == nvhpc_multicore && !archs.empty()) || (row.id == nvhpc_openmp && openmp_gpu);
    if (!needs(row.id) || implied) continue;
    for (const std::string& flag : flags(row)) add_unique(result, flag);
  }

  // The driver's default is the GPU of the machine that links, which need not be what the objects hold.
  Words targets;
  for (const Arch arch : archs) add_unique(targets, to_string(Arch{arch.number}, "cc"));
  if (is_pgi())
    return with_pgi_targets(result, targets, release_ < kFirstWithTesla ? "-ta=nvidia" : "-ta=tesla");
  if (!targets.empty() && !result.empty()) result.push_back("-gpu=" + join(targets, ","));
  return result;
}

}  // namespace accdoctor
