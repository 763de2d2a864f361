#include <algorithm>

#include <fmt/format.h>

#include "support/lists.h"
#include "support/system.h"
#include "toolchains/installations.h"
#include "toolchains/linker_defaults.h"
#include "toolchains/plan_steps.h"

namespace accdoctor {
namespace {

// The only words of the user's that reach a query: they choose libraries and start-up files, and name no
// file.
constexpr std::string_view kGnuModeFlags =
    "-shared -static -static-pie -pie -no-pie -r -rdynamic -pthread -fopenmp -fopenmp=lib*omp* -fopenacc "
    "-fno-openmp -fno-openacc -nostdlib -nostdlib++ -nodefaultlibs -nostartfiles -nolibc -static-lib* "
    "-static-openmp -shared-libgcc -fsanitize=* -fno-sanitize=* --coverage -fprofile-arcs -fprofile-generate "
    "-fprofile-instr-generate -pg -fgnu-tm -fsplit-stack -ftree-parallelize-loops=* -stdlib=lib*c++ -rtlib=* "
    "--rtlib=* -unwindlib=* --unwindlib=* -fuse-ld=bfd -fuse-ld=gold -fuse-ld=lld -fuse-ld=mold -flto "
    "-fno-lto -fno-use-linker-plugin --driver-mode=*";
constexpr std::string_view kNvhpcModeFlags =
    "-shared -r -acc -acc[=:]* -noacc -ta[=:]* -gpu[=:]* -cuda -cuda=* -Mcuda -Mcuda=* -cudalib* -Mcudalib* "
    "-mp -mp=* -nomp -cudaforlibs -fopenmp -stdpar -stdpar=* -fortranlibs -pgf90libs -c++libs -pgc++libs "
    "-pgcpplibs "
    "-Mnomain -static-nvidia -Bstatic_pgi -pie -fPIC -fpic -pthread -nostdlib -Mnostdlib -nostartfiles "
    "-Mnostartup";
// These change where the driver finds its files, and cannot be passed on safely.
constexpr std::string_view kRedirectingOptions = "-specs* --specs* -B* -wrapper --config* --hip-link";

Words mode_flags(const Arguments& arguments, std::string_view allowed) {
  Words flags;
  for (const Argument& argument : arguments) {
    const bool drops_value =
        matches("-fprofile-generate=* -fprofile-instr-generate=* -flto=*", argument.name);
    const std::string flag = drops_value ? argument.name.substr(0, argument.name.find('=')) : argument.name;
    if (matches(allowed, flag) && !matches("*[!A-Za-z0-9+=:,._-]*", flag)) flags.push_back(flag);
  }
  return flags;
}

/// The options that choose a target and its folders. A driver reads below those, and starts nothing there.
Words target_flags(const Arguments& arguments) {
  Words flags;
  for (const Argument& argument : arguments) {
    const auto [name, attached] = llvm::StringRef(argument.words.front()).split('=');
    const std::string value = argument.words.size() > 1 ? argument.words.back() : attached.str();
    if (argument.role != Role::option || value.empty()) continue;
    if (matches("--sysroot --gcc-toolchain --gcc-install-dir", name))
      flags.push_back(name.str() + "=" + absolute_path(value));
    if (matches("-target --target", name) && !matches("*[!A-Za-z0-9,._-]*", value))
      flags.push_back((argument.words.size() > 1 ? "--target" : name.str()) + "=" + value);
  }
  return flags;
}

void add_implicit(LinkPlan& plan, const Words& words) {
  for (const std::string& word : words) plan.linker_words.push_back({word, std::nullopt});
}

/// The user's -L come before the driver's own, wherever they stand on the line.
void splice(LinkPlan& plan, const PrintedCommand& printed) {
  const auto add = [&](Role role, const std::string& prefix, const Argument& argument) {
    if (argument.role != role) return;
    for (const std::string& value : argument.values)
      plan.linker_words.push_back({prefix + value, argument.index});
  };
  for (const Argument& argument : plan.host_arguments) add(Role::library_folder, "-L", argument);
  add_implicit(plan, printed.before);
  for (const Argument& argument : plan.host_arguments) {
    add(Role::input, "", argument);
    add(Role::library, "-l", argument);
    add(Role::linker, "", argument);
    // What a source file needs is not known, so no later library may be dropped as unused.
    if (argument.role == Role::source) add_implicit(plan, {"--no-as-needed"});
  }
  add_implicit(plan, printed.after);
}

PrintedCommand assume_link_line(const LinkPlan& plan, Machine machine) {
  const auto has = [&](std::string_view flags) { return find_option(plan.host_arguments, flags) != nullptr; };
  PrintedCommand line{.before = mode_flags(plan.host_arguments, "-shared -static -pie -r")};
  for (const std::string& folder : gcc_library_folders(machine)) line.before.push_back("-L" + folder);
  for (const std::string& folder : split(environment_variable("LIBRARY_PATH"), ':'))
    line.before.push_back("-L" + folder);
  const auto add_if = [&](bool condition, std::string_view libraries) {
    if (condition) append(line.after, split(libraries, ' '));
  };
  const bool gnu = !plan.nvhpc;
  add_if(true, "--start-group");
  add_if(gnu && plan.host_driver.language == Language::fortran, "-lgfortran -lm");
  add_if(gnu && has("-fopenacc -fopenmp"), "-lgomp");
  add_if(plan.host_driver.language == Language::cxx ||
             (plan.nvhpc && contains(plan.nvhpc->runtimes, RuntimeId::cxx)),
         "-lstdc++ -lm");
  add_if(!gnu, "-lm -ldl -lrt");
  add_if(true, has("-static") ? "-lpthread -lgcc -lgcc_eh -lc --end-group"
                              : "-lpthread -lgcc -lgcc_s -lc --end-group");
  return line;
}

/// NVHPC may run the linker through a wrapper (acclnk), whose own arguments come first.
std::optional<PrintedCommand> ask_nvhpc(const LinkPlan& plan, DriverQueries& queries) {
  Words question = mode_flags(plan.host_arguments, kNvhpcModeFlags);
  append(question, target_flags(plan.host_arguments));
  append(question, Words{"-dryrun", kPlaceholder});
  std::optional<PrintedCommand> printed =
      find_printed_command(queries.ask(plan.host_driver.program, question), kPlaceholder);
  if (!printed) return std::nullopt;
  if (is_linker_program(printed->program)) return printed;
  const auto linker = std::ranges::find_if(printed->before, is_linker_program);
  if (linker == printed->before.end()) return std::nullopt;
  printed->before.erase(printed->before.begin(), linker + 1);
  return printed;
}

void find_gcc_offload(LinkPlan& plan, const std::string& answer, const PrintedCommand& printed) {
  GccOffloadStep step{.library_folder = in_folder(folder_of(printed.program), "accel/nvptx-none")};
  for (const Argument& argument : plan.host_arguments) {
    if (argument.name.starts_with("-foffload")) step.options.push_back(argument.name);
  }
  step.release = plan.gcc_release.value_or(Version{}).major;
  // The linker plugin starts the offload compiler.
  const Argument* lto = find_option(plan.host_arguments, "-flto -flto=* -fno-lto");
  const bool plugin_runs = plan.linker.has(Habit::compiles_gcc_offload) &&
                           (lto == nullptr || lto->name != "-fno-lto") &&
                           find_option(plan.host_arguments, "-fno-use-linker-plugin -r") == nullptr;
  const Argument* targets = find_option(
      plan.host_arguments, "-foffload=disable -foffload=default -foffload=nvptx* -foffload=amdgcn*");
  const bool wanted = targets == nullptr || matches("*default *nvptx*", targets->name);
  const bool is_installed = matches("*OFFLOAD_TARGET_NAMES=*nvptx*", answer) &&
                            is_file(in_folder(step.library_folder, "mkoffload"));
  plan.loses_gcc_offload = wanted && (is_installed ? !plugin_runs : !step.options.empty());
  // Its programs may lie in libexec, and its libraries never do.
  if (!is_file(in_folder(step.library_folder, "libgcc.a")))
    step.library_folder = replaced(step.library_folder, "/libexec/", "/lib/");
  if (plugin_runs && wanted && is_installed) plan.gcc_offload = std::move(step);
}

std::optional<PrintedCommand> ask_gnu(LinkPlan& plan, DriverQueries& queries) {
  // Clang wants its input to exist.
  const std::string placeholder = "/dev/null";
  Words question = mode_flags(plan.host_arguments, kGnuModeFlags);
  append(question, target_flags(plan.host_arguments));
  append(question, Words{"-###", placeholder});
  const std::optional<std::string>& answer = queries.ask(plan.host_driver.program, question);
  std::optional<PrintedCommand> printed = find_printed_command(answer, placeholder);
  if (!printed) return std::nullopt;
  const std::string text = answer.value_or("");
  const auto line_after = [&](llvm::StringRef start) {
    return llvm::StringRef(text).split(start).second.split('\n').first;
  };
  plan.linker = choose_linker(plan.host_arguments, printed->program,
                              accdoctor::split(line_after("\nCOMPILER_PATH=").str(), ':'));
  ask_release(plan.linker, queries);
  plan.gcc_release = parse_version(line_after("\ngcc version "));
  find_gcc_offload(plan, text, *printed);
  // Asked with these options, Clang would start a program to look for GPUs.
  if (find_option(plan.host_arguments, "--offload-arch* -fopenmp-targets=*") != nullptr &&
      find_option(plan.host_arguments, "-fopenmp -fopenmp=*") != nullptr) {
    printed->after.insert(printed->after.begin(), "-lomptarget");
  }
  return printed;
}

/// conda's GCC spells an option with one dash, which gold alone refuses.
void find_refused_by_gold(LinkPlan& plan) {
  for (const LinkerWord& word : plan.linker_words) {
    if (plan.linker.kind == LinkerKind::gold && word.text == "-disable-new-dtags" && !plan.device_link_only)
      plan.refusals.push_back({"gold", word.text, word.argument});
  }
}

}  // namespace

void expand_host_driver(LinkPlan& plan, const InputFacts& facts, DriverQueries& queries) {
  if (plan.host_driver.kind == DriverKind::linker) {
    plan.linker = identify_linker(plan.host_driver.program);
    ask_release(plan.linker, queries);
    plan.derived = true;
    splice(plan, {});
    return;
  }
  if (plan.host_driver.kind == DriverKind::nvhpc) {
    const NvhpcMode mode = read_nvhpc_mode(plan.host_driver, plan.host_arguments, facts.nvhpc_release);
    if (mode.links_device_code() && !plan.nvlink) {
      plan.nvlink = NvlinkStep{.arguments = plan.host_arguments, .archs = mode.archs, .by_nvhpc = true};
    }
    plan.nvhpc = mode;
  }
  std::optional<PrintedCommand> printed;
  const bool is_foreign = facts.foreign && (plan.nvhpc || target_flags(plan.host_arguments).empty());
  if (!is_foreign && !plan.stand_in) printed = plan.nvhpc ? ask_nvhpc(plan, queries) : ask_gnu(plan, queries);
  plan.derived = printed.has_value();
  if (plan.nvhpc || !printed)
    plan.linker = choose_linker(plan.host_arguments, printed ? printed->program : "", {});
  splice(plan, printed ? *printed : assume_link_line(plan, facts.machine));

  find_refused_by_gold(plan);
  if (!printed) {
    if (plan.nvhpc) append(plan.assumed_runtimes, plan.nvhpc->runtimes);
    Gap& gap = plan.gaps.emplace_back(queries.unanswered(plan.host_driver.program));
    if (is_foreign || plan.stand_in) {
      gap = {gap.kind, gap.file,
             (plan.stand_in ? "runs a compiler that is not known"
                            : fmt::format("does not build for {} here", to_string(facts.machine))) +
                 "; its libraries are taken from built-in knowledge",
             "", true};
    }
  }
  const auto option = std::ranges::find_if(plan.host_arguments, [&](const Argument& argument) {
    return (matches(kRedirectingOptions, argument.name) ||
            (!printed && !plan.nvhpc && !target_flags({argument}).empty())) &&
           !matches("-Bstatic* -Bdynamic -Bsymbolic*", argument.name) && !only_chooses_linker(argument);
  });
  if (option != plan.host_arguments.end()) {
    plan.gaps.push_back(
        {GapKind::missing_library, plan.host_driver.program,
         fmt::format("{} is not passed on to it, so the libraries that it would link are not known",
                     join(option->words, " "))});
  }
}

}  // namespace accdoctor
