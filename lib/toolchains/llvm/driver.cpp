#include <llvm/ADT/StringExtras.h>

#include "support/system.h"
#include "toolchains/host_driver.h"
#include "toolchains/installations.h"
#include "toolchains/llvm/offload.h"

namespace accdoctor {
namespace {

bool asks_for_openmp(const Arguments& arguments) {
  const Argument* last = find_option(arguments, "-fopenmp -fopenmp=* -fno-openmp");
  return last != nullptr && last->name != "-fno-openmp";
}

/// With the user's own, which may be `native` or name no processor, the driver would start a program to look
/// for GPUs.
Words target_question(const LinkPlan& plan) {
  Words question;
  const Words processors = named_processors(plan.host_arguments);
  for (const std::string& processor : processors) question.push_back("--offload-arch=" + processor);
  if (!processors.empty()) return question;
  const Argument* targets = find_option(plan.host_arguments, "-fopenmp-targets=*");
  const Words for_cpu = targets == nullptr || matches("*nvptx* *amdgcn*", targets->name)
                            ? Words{}
                            : mode_flags({*targets}, "-fopenmp-targets=*");
  append(question, for_cpu.empty() ? Words{"--offload-arch=sm_80"} : for_cpu);
  return question;
}

/// With a CUDA source the driver runs the wrapper by itself, which a question without one does not show.
bool links_own_sources(const Arguments& arguments) {
  const auto is_cuda = [](const Argument& one) {
    return one.role != Role::option && one.words.back().ends_with(".cu");
  };
  return any_of(arguments, is_cuda) && find_option(arguments, "-fgpu-rdc") != nullptr &&
         find_option(arguments, "--no-offload-new-driver") == nullptr;
}

/// From LLVM 21 on, OpenMP's device runtime lies in a folder for each kind of device.
void read_device_linker_option(llvm::StringRef value, const PrintedCommand& printed, ClangPlan& clang) {
  const auto [triple, option] = value.split('=');
  if (option != "-lompdevice") {
    clang.has_unread_libraries |= option.starts_with("-l");
    return;
  }
  const std::string root = folder_of(folder_of(printed.program));
  Words folders{in_folder(root, "lib/" + triple.str()),
                in_folder(root, fmt::format("lib/clang/{}/lib/{}", clang.release, triple.str()))};
  append(folders, split(environment_variable("LIBRARY_PATH"), ':'));
  const auto folder =
      find_if(folders, [](const std::string& one) { return is_file(in_folder(one, "libompdevice.a")); });
  if (folder == folders.end()) {
    clang.lacks_device_library = true;
    return;
  }
  clang.has_device_library = true;
  // The driver adds the device's C library and Flang's runtime if they are there.
  clang.has_unread_libraries |= !list_folder(*folder, "libc.a libm.a libflang_rt*").empty();
}

/// The wrapper's own options stand first, up to the one that names the linker.
void unwrap_linker_wrapper(LinkPlan& plan, PrintedCommand& printed, DriverQueries& queries) {
  const auto last =
      find_if(printed.before, [](const std::string& word) { return word.starts_with("--linker-path="); });
  if (last == printed.before.end()) return;
  auto& clang = plan.extras.edit<ClangPlan>();
  clang.runs_wrapper = true;
  for (llvm::StringRef word : std::ranges::subrange(printed.before.begin(), last)) {
    if (word.consume_front("--should-extract=")) clang.requested.push_back(word.str());
    if (word.consume_front("--device-linker=")) read_device_linker_option(word, printed, clang);
  }
  printed.program = last->substr(last->find('=') + 1);
  printed.before.erase(printed.before.begin(), last + 1);
  std::erase(printed.before, "--");
  plan.linker = choose_linker(plan.host_arguments, printed.program, {});
  ask_release(plan.linker, queries);
}

/// The release that a program's real path shows, as in /usr/lib/llvm-19/bin/clang; 0 for none.
int release_in_path(const std::string& program) {
  const std::string path = real_path(program);
  for (const std::string_view mark : {"clang-", "flang-", "llvm-"}) {
    const size_t at = path.rfind(mark);
    const int64_t release = at == std::string::npos ? 0 : leading_number(path.substr(at + mark.size()));
    if (release != 0) return static_cast<int>(release);
  }
  return 0;
}

int newest_release(const Files& files) {
  int release = 0;
  for (const Binary* file : files) release = std::max(release, clang_release_of(*file));
  return release;
}

/// Flang's objects do not name their release, so they are taken for those of the Flang that is here.
int release_of_installed_flang() {
  constexpr int kOldest = 17;
  constexpr int kNewest = 40;
  for (const char* name : {"flang", "flang-new"}) {
    if (const std::optional<std::string> path = find_program(name)) return release_in_path(*path);
  }
  for (int release = kNewest; release >= kOldest; --release) {
    if (find_program(fmt::format("flang-{}", release)) || find_program(fmt::format("flang-new-{}", release)))
      return release;
  }
  return 0;
}

}  // namespace

Words named_processors(const Arguments& arguments) {
  Words processors;
  for (const Argument& argument : arguments) {
    if (!matches("--offload-arch* -Xopenmp-target*", argument.name)) continue;
    for (const std::string& name :
         split(llvm::StringRef(argument.words.back()).split('=').second.str(), ',')) {
      if (matches("sm_* gfx*", name) && parse_arch(name)) add_unique(processors, name);
    }
  }
  return processors;
}

void prepare_clang(LinkPlan& plan, const InputFacts& facts) {
  const Arguments& arguments = plan.host_arguments;
  const bool offloads = asks_for_openmp(arguments) && find_option(arguments, kOpenMpTargetOptions) != nullptr;
  auto& clang = plan.extras.edit<ClangPlan>();
  clang = {.runs_wrapper = offloads || find_option(arguments, kWrapperOptions) != nullptr,
           .offloads_openmp = offloads,
           .has_unread_libraries = find_option(arguments, "-Xoffload-linker*") != nullptr};
  if (offloads && newest_release(facts.files) >= kFirstToReadArchivesOnRequest)
    clang.requested = named_processors(arguments);
  if (offloads && find_option(arguments, "--offload-arch=native") != nullptr) {
    plan.gaps.push_back({GapKind::doubt, plan.host_driver.program,
                         "has --offload-arch=native, and fails on a machine without a GPU",
                         "Name the GPU's target."});
  }
}

Words offload_question(const LinkPlan& plan) {
  if (plan.host_driver.kind != &drivers::clang) return {};
  Words question = mode_flags(plan.host_arguments, "-nogpulib --no-offloadlib --no-offload-new-driver");
  append(question, mode_flags(plan.host_arguments, kWrapperOptions));
  if (clang_plan(plan).offloads_openmp) append(question, target_question(plan));
  if (links_own_sources(plan.host_arguments)) question.emplace_back("--offload-link");
  return question;
}

std::optional<PrintedCommand> ask_clang(LinkPlan& plan, DriverQueries& queries) {
  std::string answer;
  std::optional<PrintedCommand> printed = ask_like_gcc(plan, queries, answer);
  if (!printed) return std::nullopt;
  auto& clang = plan.extras.edit<ClangPlan>();
  clang.runs_wrapper = false;
  clang.requested.clear();
  clang.release = static_cast<int>(leading_number(llvm::StringRef(answer).split(" version ").second));
  unwrap_linker_wrapper(plan, *printed, queries);
  // Before LLVM 15, --offload-arch means nothing to OpenMP.
  if (clang.offloads_openmp && !clang.runs_wrapper)
    printed->after.insert(printed->after.begin(), "-lomptarget");
  return printed;
}

Words assume_clang_libraries(LinkPlan& plan) {
  const Language language = plan.host_driver.language;
  Words libraries = language == Language::c ? Words{} : Words{"-lm"};
  if (language == Language::cxx) libraries.insert(libraries.begin(), "-lstdc++");
  if (language == Language::fortran) plan.assumed_runtimes.push_back(runtime_ids::flang);
  if (clang_plan(plan).offloads_openmp) plan.assumed_runtimes.push_back(runtime_ids::llvm_offload);
  if (!asks_for_openmp(plan.host_arguments)) return libraries;
  // libomp has the API and GCC's entry points too.
  libraries.emplace_back("-lgomp");
  if (find_option(plan.host_arguments, "-fopenmp=libgomp") == nullptr)
    plan.assumed_runtimes.push_back(runtime_ids::llvm_openmp);
  return libraries;
}

std::vector<Refusal> foresee_offload_refusals(const LinkPlan& plan, const Command& /*command*/) {
  const Driver& driver = plan.host_driver;
  const bool is_flang = driver.kind == &drivers::clang && driver.language == Language::fortran;
  // cc and c++ may be Clang.
  const bool is_gcc = driver.kind == &drivers::gcc && !plan.stand_in &&
                      matches("*gcc* *g++* *gfortran*", file_name(driver.program));
  std::vector<Refusal> refusals;
  for (const Argument& argument : plan.host_arguments) {
    if (is_flang && argument.name == "--offload-link")
      refusals.push_back({driver.program, argument.name, argument.index});
    if (is_gcc && matches("--offload-* -fopenmp-targets=* --cuda-path=* -fgpu-rdc --hip-link", argument.name))
      refusals.push_back({driver.program, argument.words.front(), argument.index, {}, &drivers::clang});
  }
  return refusals;
}

Words clang_options_for(const CompileNeed& need, const Driver& /*driver*/) {
  Words options;
  if (need.kind == CompileNeed::Kind::rdc) options.emplace_back("-fgpu-rdc");
  if (!need.option.empty()) options.push_back(need.option);
  for (const Arch arch : need.archs) options.push_back("--offload-arch=" + to_string(arch));
  return options;
}

std::optional<std::string> find_llvm_driver(Language language, const Files& files) {
  Words names{language == Language::cxx ? "clang++" : "clang"};
  if (language == Language::fortran) names = {"flang", "flang-new"};
  int wanted = newest_release(files);
  if (wanted == 0 && any_of(files, [](const Binary* file) {
        return identify_producer(*file).language == Language::fortran;
      }))
    wanted = release_of_installed_flang();
  std::optional<std::string> of_other_release;
  for (const std::string& name : names) {
    if (const std::optional<std::string> path = find_program(name)) {
      const int release = release_in_path(*path);
      if (wanted == 0 || release == wanted) return name;
      if (!of_other_release && (release == 0 || release > wanted)) of_other_release = name;
    }
    if (std::string numbered = fmt::format("{}-{}", name, wanted); find_program(numbered)) return numbered;
  }
  return of_other_release;
}

}  // namespace accdoctor
