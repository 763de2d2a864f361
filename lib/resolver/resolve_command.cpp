#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "formats/elf/gcc_sections.h"
#include "resolver/doubts.h"
#include "resolver/driver_objects.h"
#include "resolver/elf/exports.h"
#include "toolchains/gnu/offload.h"
#include "toolchains/cuda/gpu_cover.h"
#include "resolver/elf/inputs.h"
#include "resolver/search/left_out.h"
#include "toolchains/wrappers/mpi_use.h"
#include "toolchains/cuda/nvlink.h"
#include "resolver/elf/object_faults.h"
#include "resolver/loader/output_process.h"
#include "resolver/elf/position_faults.h"
#include "resolver/resolve.h"
#include "resolver/elf/static_faults.h"
#include "resolver/search/survey.h"
#include "support/error.h"
#include "support/lists.h"
#include "support/system.h"
#include "toolchains/installations.h"
#include "toolchains/linker_defaults.h"
#include "toolchains/plan_steps.h"
#include "toolchains/refusals.h"

namespace accdoctor {
namespace {

InputFacts read_input_facts(const LinkSteps& steps, FileStore& store) {
  Words paths;
  for (const Argument& argument : steps.link.arguments) {
    // As in -Wl,--whole-archive,libx.a.
    if (argument.role == Role::linker)
      std::ranges::copy_if(argument.values, std::back_inserter(paths),
                           [](const std::string& word) { return matches("[!-]*.[ao]", word); });
    if (argument.role != Role::input ||
        (steps.device_link && argument.values.front() == steps.device_link->output()))
      continue;
    paths.push_back(argument.values.front());
  }
  store.preload(paths);
  Files files;
  for (const std::string& path : paths) {
    if (const Binary* file = store.try_open(path)) files.push_back(file);
  }
  InputFacts facts{.machine = this_machine()};
  const auto host = std::ranges::find_if(files, [](const Binary* file) {
    return file->machine != Machine::none && file->machine != Machine::cuda;
  });
  if (host != files.end()) facts.machine = (*host)->machine;
  facts.foreign =
      facts.machine != this_machine() && !matches("*-linux-*", file_name(steps.link.driver.program));
  if (steps.link.driver.kind != DriverKind::gnu) facts.nvhpc_release = nvhpc_release(files);
  return facts;
}

/// Resolves one link command, stage by stage.
class CommandResolver {
 public:
  CommandResolver(const LinkSteps& steps, Workspace& workspace)
      : steps_(steps), workspace_(workspace), store_(workspace.files) {
    const InputFacts facts = read_input_facts(steps, store_);
    link_.output = steps.link.output();
    link_.machine = facts.machine;
    link_.command = steps.link;
    link_.plan = plan_link(steps.link, facts, workspace.queries);
    if (!steps.unseen_runtimes.empty()) {
      append(link_.plan.assumed_runtimes, steps.unseen_runtimes);
      link_.plan.gaps.push_back({GapKind::driver_libraries, link_.output,
                                 "the files of the printed link are not on this machine, and were not read"});
    }
    add_real_refusals();
    link_.gaps = link_.plan.gaps;
    link_.targets = workspace.targets;
    line_ = parse_linker_line(link_.plan.linker_words, link_.plan.linker);
    // This machine's linker knows nothing of another's folders.
    if (facts.foreign && !link_.plan.derived) line_.linker.program.clear();
    line_.default_folders = [this] {
      return default_library_folders(line_.linker, link_.machine, workspace_.queries);
    };
    if (line_.sysroot.empty()) line_.sysroot = default_sysroot(line_.linker, workspace_.queries);
    link_.sysroot = line_.rooted("=");
    line_.optimises = find_option(link_.plan.host_arguments, "-O -O[!0]*") != nullptr;
    // A driver that was not asked may load either plugin, and NVHPC's does more than it prints.
    if (!link_.plan.derived || link_.plan.nvhpc || link_.plan.device_link_only)
      line_.gcc_plugin = line_.llvm_plugin = true;

    if (link_.plan.device_link_only) line_.output_kind = OutputKind::partial;
    link_.output_kind = line_.output_kind;
  }

  Link resolve(const Words& library_path) && {
    run_device_link();
    locate();
    add_driver_objects();
    keep_runtime_of_hidden_calls();
    const bool gcc_offload = link_.plan.gcc_offload && link_.output_kind != OutputKind::partial;
    HostLink host =
        resolve_host_symbols(link_.inputs, line_, store_,
                             gcc_offload ? gcc_offload_objects(link_.machine, store_) : OffloadObjects{});
    link_.objects = host.objects;
    if (!line_.allow_duplicates && !link_.plan.device_link_only) link_.duplicates = host.duplicates;
    if (link_.output_kind != OutputKind::partial) {
      link_.version_faults = settle_exports(host, link_.inputs, line_, store_);
      const LiveCode live(host, line_, LiveCode::Degree::possible);
      drop_libraries_of_dead_code(host, line_, live);
      link_.unresolved = find_unresolved_in_objects(host, line_, live);
      link_.duplicates = find_refused_duplicates(host, line_, live);
      mark_doubts(link_.unresolved, link_.inputs, host, line_);
      link_.non_pic = find_non_pic(host, line_, live);
      for (const Binary* object : find_doubtful_lto(host, line_)) {
        link_.gaps.push_back(
            {GapKind::doubt, object->name(),
             "was built with -flto and without -fPIC; the link fails if its code needs a fixed address"});
      }
      link_.tls_conflicts = find_tls_conflicts(host, line_);
      link_.unread_lto = find_unread_lto(link_.inputs, line_);
      find_foreign_bytecode();
      add_output_process(link_, host, line_, library_path, workspace_);
      drop_doubtful_faults(link_, line_, workspace_.missed_symbols, steps_.was_refused);
      if (line_.entry == "_start") drop_unreached_null_calls(link_.unresolved, host, line_);
      find_missing_entry(host);
      if (link_.gaps.empty()) link_.static_faults = find_static_faults(host, line_, link_);
      find_unlinked_device_code(host);
      if (link_.plan.gcc_offload) add_gcc_offload_link(link_, *link_.plan.gcc_offload, line_, workspace_);
    }
    for (DeviceLink& device : link_.device_links) add_definitions_out_of_reach(device, link_);
    judge_gpu_cover(link_, workspace_.queries);
    judge_mpi_use(link_, workspace_.queries);
    survey();
    find_left_out_objects(link_, store_);
    return std::move(link_);
  }

 private:
  void add_real_refusals() {
    std::vector<Refusal>& known = link_.plan.refusals;
    for (const auto& [word, tool] : workspace_.refused_words) {
      const std::optional<Refusal> refusal = locate_refusal(steps_.link, tool, word);
      if (refusal && std::ranges::find(known, refusal->argument, &Refusal::argument) == known.end())
        known.push_back(*refusal);
    }
  }

  void run_device_link() {
    std::optional<NvlinkStep> step = link_.plan.nvlink;
    DeviceLink device{.toolkit = link_.plan.toolkit};
    if (steps_.device_link) {
      step = read_nvlink_step(steps_.device_link->arguments);
      step->arguments.push_back({.role = Role::library_folder, .values = cuda_library_folders()});
      step->arguments.push_back({.role = Role::library, .values = {"cudadevrt"}});
      device.toolkit = workspace_.queries.toolkit_beside(steps_.device_link->driver.program);
    }
    if (!step) return;
    device.linker = step->by_nvhpc ? DeviceLinker::nvhpc : DeviceLinker::nvlink;
    device.archs = step->archs;
    Files offered;
    for (const Binary* file : nvlink_inputs(step->arguments, workspace_)) {
      append(offered, file->parts());
      // Not known of later releases, nor of what NVHPC hands to nvlink.
      constexpr Version kLastMeasured{13, 2};
      if (device.toolkit && device.toolkit <= kLastMeasured && !step->by_nvhpc && is_lost_on_nvlink(file))
        link_.thin_for_nvlink.push_back(file);
    }
    add_device_link(link_, device, offered, *step, workspace_);
    if (step->by_nvhpc) return;
    if (!link_.device_links.empty()) device = link_.device_links.front();
    registration_ =
        &device_link_object(device, steps_.device_link ? steps_.device_link->output() : "nvcc's device link",
                            link_.machine, store_);
  }

  void locate() {
    LocatedInputs located =
        locate_inputs(line_, link_.machine, store_, steps_.device_link ? registration_ : nullptr);
    link_.inputs = std::move(located.files);
    for (const Input& input : link_.inputs) {
      if (needs_index(input) && !input.file->indexed)
        throw InputError(input.file->path,
                         "an archive with no index, which the linker refuses; run ranlib on it");
    }
    note_unread_inputs(link_);
    // nvlink passes over a library that it cannot find.
    if (link_.plan.device_link_only) return;
    for (MissingInput& missing : located.missing) add_missing(std::move(missing));
  }

  [[nodiscard]] bool needs_index(const Input& input) const {
    return line_.linker.has(Habit::needs_archive_index) && !link_.plan.device_link_only &&
           input.is_searched() && !input.file->members.empty();
  }

  void add_missing(MissingInput missing) {
    const std::string name = missing.library.name;
    const std::string stem = name.starts_with("-l") ? name.substr(2) : name;
    const bool folders_known = std::ranges::none_of(link_.plan.gaps, [](const Gap& gap) {
      return gap.kind >= GapKind::driver_libraries && gap.kind != GapKind::unread_input;
    });
    if (folders_known) {
      link_.gaps.push_back({GapKind::missing_library, stem, ""});
      if (!contains(missing_names_, name)) link_.missing_libraries.push_back(std::move(missing.library));
      missing_names_.push_back(name);
    } else if (missing.implicit && is_compiler_library(stem)) {
      for (const Runtime& row : all_runtimes()) {
        if (is_library_of(row, stem)) link_.plan.assumed_runtimes.push_back(row.id);
      }
    } else {
      link_.gaps.push_back(
          {GapKind::missing_library, stem,
           fmt::format("{} was not found, but may lie in a folder that the driver adds", name)});
    }
  }

  /// GCC's LTO table lacks the calls that directives become, and they may keep an --as-needed libgomp.
  void keep_runtime_of_hidden_calls() {
    const auto has_directives = [&](const Binary* part) {
      return part->lto == Lto::gcc_slim && line_.compiles(*part) &&
             std::ranges::any_of(read_gcc_lto_options(*part), [](const std::string& option) {
               return matches("-fopenmp -fopenacc", option);
             });
    };
    for (Input& library : link_.inputs) {
      if (!library.mode.as_needed || library_stem(library.file->path) != "gomp") continue;
      library.mode.as_needed = std::ranges::none_of(link_.inputs, [&](const Input& input) {
        return std::ranges::any_of(input.file->parts(), has_directives);
      });
    }
  }

  /// Even an empty device link has a function that calls the runtime, which keeps a shared one needed.
  [[nodiscard]] bool keeps_idle_registration() const {
    const Argument* runtime = find_option(steps_.link.arguments, "-cudart");
    return runtime != nullptr && contains(runtime->values, "shared") && !line_.optimises &&
           (!line_.gc_sections || line_.linker.kind != LinkerKind::lld);
  }

  void add_driver_objects() {
    const auto first_of_user =
        std::ranges::find_if(link_.inputs, [](const Input& input) { return input.argument.has_value(); });
    const InputMode mode{.group = first_of_user == link_.inputs.end() ? 0 : first_of_user->mode.group};
    std::vector<Input> added;
    if (!link_.plan.derived) added.push_back({.file = &assumed_start_up_object(link_, store_), .mode = mode});
    if (registration_ != nullptr && !steps_.device_link)
      added.push_back({.file = registration_, .mode = mode});
    if (registration_ != nullptr && registration_->symbols.empty() && keeps_idle_registration())
      added.push_back({.file = &store_.adopt({.path = registration_->path,
                                              .kind = FileKind::object,
                                              .machine = link_.machine,
                                              .symbols = {{.name = "__cudaUnregisterFatBinary"}}}),
                       .mode = mode});
    if (link_.plan.nvhpc && link_.plan.nvhpc->links_device_code())
      added.push_back({.file = &nvhpc_device_link_object(link_, store_), .mode = mode});
    link_.inputs.insert(first_of_user, added.begin(), added.end());
  }

  void find_foreign_bytecode() {
    const std::optional<Version> own = link_.plan.gcc_release;
    std::ranges::copy_if(
        link_.objects, std::back_inserter(link_.foreign_bytecode), [&](const Binary* object) {
          const bool is_compiled = (object->lto != Lto::llvm && line_.compiles(*object)) ||
                                   (link_.plan.gcc_offload && has_gcc_offload(*object));
          if (!own || !is_compiled) return false;
          const Producer producer = identify_producer(*object);
          return producer.family == Family::gcc && producer.version && producer.version->major != own->major;
        });
  }

  void find_missing_entry(const HostLink& host) {
    const std::string_view entry = store_.intern(line_.entry);
    if (link_.output_kind != OutputKind::executable || entry.empty() || !link_.gaps.empty() ||
        host.state(entry).is_defined() || is_linker_defined(entry, line_))
      return;
    link_.unresolved.push_back({.name = entry,
                                .users = {&store_.adopt({.path = link_.output, .kind = FileKind::object})},
                                .why_null = "The program is to start there. The linker only warns"});
  }

  /// The device link that the command lacks is judged too, so that its faults are reported at once.
  void find_unlinked_device_code(const HostLink& host) {
    const SymbolState& mark = host.state("__PGI_CUDA_LOC");
    if (!mark.defined_in_object() || mark.definition->common) {
      std::ranges::copy_if(
          link_.objects, std::back_inserter(link_.unlinked_nvhpc_code),
          [](const Binary* object) { return is_nvhpc_module(*object) && has_rdc_definitions(*object); });
    }
    const bool unregistered = std::ranges::any_of(link_.unresolved, [](const Unresolved& symbol) {
      return symbol.name.starts_with(kRegistrationPrefix) && symbol.users.front()->kind == FileKind::object;
    });
    if (!link_.device_links.empty() || (!unregistered && link_.unlinked_nvhpc_code.empty())) return;

    Files offered;
    std::set<const Binary*> archives;
    for (const Input& input : link_.inputs) {
      if (!input.argument || input.file->is_linked()) continue;
      if (input.file->kind == FileKind::archive && !archives.insert(input.file).second) continue;
      for (const Binary* part : input.file->parts()) {
        if (!is_device_link_object(*part)) offered.push_back(part);
      }
    }
    const DeviceLinker linker =
        link_.unlinked_nvhpc_code.empty() && !link_.plan.nvhpc ? DeviceLinker::nvlink : DeviceLinker::nvhpc;
    add_device_link(link_, {.linker = linker, .hypothetical = true}, offered, {}, workspace_);
  }

  void survey() {
    SurveyFolders folders{
        .searched = linker_search_folders(line_),
        .static_only = find_option(link_.plan.host_arguments, "-static -static-pie") != nullptr};
    for (const Argument& argument : steps_.link.arguments) {
      if (argument.role == Role::library_folder) append(folders.nearby, argument.values);
    }
    for (const Input& input : link_.inputs) {
      if (input.argument && !input.searched && input.file->kind != FileKind::object &&
          !is_system_library(input.file->path)) {
        add_unique(folders.nearby, folder_of(input.file->path));
      }
    }
    // A CMake build has a folder for each of its libraries, side by side.
    for (const std::string& folder : link_.unresolved.empty() ? Words{} : Words(folders.nearby)) {
      if (!is_folder(in_folder(folder, "CMakeFiles")) || is_file(in_folder(folder, "CMakeCache.txt")))
        continue;
      const std::string above = matches(". *..", folder) ? in_folder(folder, "..") : folder_of(folder);
      for (const std::string& sibling : list_folder(above, "*")) {
        if (is_folder(in_folder(sibling, "CMakeFiles"))) add_unique(folders.nearby, sibling);
      }
    }
    survey_machine(link_, folders, workspace_);
  }

  const LinkSteps& steps_;
  Workspace& workspace_;
  FileStore& store_;
  Link link_;
  LinkerLine line_;
  const Binary* registration_ = nullptr;  // the object of nvcc's device link
  Words missing_names_;
};

}  // namespace

Link resolve_command(const LinkSteps& steps, const Words& library_path, Workspace& workspace) {
  LinkSteps compiled = steps;
  for (Argument& argument : compiled.link.arguments) {
    if (argument.role == Role::source && workspace.files.has_substitute(argument.values.front()))
      argument.role = Role::input;
  }
  return CommandResolver(compiled, workspace).resolve(library_path);
}

}  // namespace accdoctor
