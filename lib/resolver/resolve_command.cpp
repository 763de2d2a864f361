#include <llvm/BinaryFormat/ELF.h>

#include "resolver/bindings/bindings.h"
#include "resolver/coff/windows.h"
#include "resolver/elf/faults.h"
#include "resolver/elf/inputs.h"
#include "resolver/resolve.h"
#include "resolver/search/search.h"
#include "support/system.h"
#include "toolchains/host_driver.h"
#include "toolchains/installations.h"

namespace accdoctor {
namespace {

InputFacts read_input_facts(const LinkSteps& steps, FileStore& store) {
  Words paths;
  for (const Argument& argument : steps.link.arguments) {
    // As in -Wl,--whole-archive,libx.a.
    if (argument.role == Role::linker)
      append_if(paths, argument.values, [](const std::string& word) { return matches("[!-]*.[ao]", word); });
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
  const auto host = find_if(files, [](const Binary* file) {
    return file->machine != Machine::none && file->machine != Machine::gpu;
  });
  if (host != files.end()) facts.machine = (*host)->machine;
  facts.foreign =
      facts.machine != this_machine() && !matches("*-linux-*", file_name(steps.link.driver.program));
  facts.files = std::move(files);
  return facts;
}

/// Stands in for the start-up objects of a driver that could not be asked.
const Binary& assumed_start_up_object(const Link& link, FileStore& store) {
  const bool fortran_main = !link.plan.main_program.empty();
  Binary object{.path = fortran_main ? std::string(link.plan.host_driver.kind->main_object) : "crt1.o",
                .kind = FileKind::object,
                .machine = link.machine};
  for (const char* name :
       {"_start", "_init", "_fini", "__dso_handle", "__TMC_END__", "_IO_stdin_used", "data_start"}) {
    object.symbols.push_back(
        {.name = name, .binding = Binding::weak, .other = llvm::ELF::STV_HIDDEN, .defined = true});
  }
  if (link.output_kind == OutputKind::executable)
    object.symbols.push_back({.name = "main", .defined = fortran_main});
  if (fortran_main) object.symbols.push_back({.name = link.plan.main_program});
  return store.adopt(std::move(object));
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
    // A driver that was not asked may load either plugin.
    if (!link_.plan.derived || link_.plan.may_load_plugins || link_.plan.device_link_only)
      line_.gimple_plugin = line_.bitcode_plugin = true;

    if (link_.plan.device_link_only) line_.output_kind = OutputKind::partial;
    link_.output_kind = line_.output_kind;
  }

  Link resolve(const Words& library_path, const HostLinkReader& reader) && {
    ask_toolchains(&Toolchain::before_inputs, progress_);
    locate();
    ask_toolchains(&Toolchain::before_host_link, progress_);
    add_driver_objects();
    HostLink host = resolve_host_symbols(link_.inputs, line_, store_, progress_.plugin_objects);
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
      link_.extras.edit<StackFault>() = find_stack_fault(host, line_, live);
      link_.extras.edit<Overflow>() = find_overflow(host, line_, live, link_.plan, workspace_.queries);
      link_.extras.edit<Overflow>().is_certain |= workspace_.has_seen_overflow;
      link_.with_dead_regions = find_dead_regions(host, line_, live);
      for (const Binary* object : find_doubtful_lto(host, line_)) {
        link_.gaps.push_back(
            {GapKind::doubt, object->name(),
             "was built with -flto and without -fPIC; the link fails if its code needs a fixed address"});
      }
      link_.tls_conflicts = find_tls_conflicts(host, line_);
      link_.unread_lto = find_unread_lto(link_.inputs, line_);
      add_output_process(link_, host, line_, library_path, workspace_);
      drop_doubtful_faults(link_, line_, workspace_.missed_symbols, steps_.was_refused);
      if (line_.entry == "_start") drop_unreached_null_calls(link_.unresolved, host, line_);
      find_missing_entry(host);
      progress_.is_all_read = link_.gaps.empty();
      if (progress_.is_all_read) link_.static_faults = find_static_faults(host, line_, link_);
      progress_.has_shared_libraries = !host.libraries.empty();
      progress_.definition_in_objects = [&](std::string_view name) {
        return host.state(name).defined_in_object() ? host.state(name).definition : nullptr;
      };
      ask_toolchains(&Toolchain::after_host_link, progress_);
      // A link that fails is resolved again once it is repaired.
      if (workspace_.sides.is_wanted && none_of(link_.unresolved, &Unresolved::stops_link))
        compare_bindings(link_, bound_by_linker(host, store_), workspace_);
    }
    if (reader) reader(link_, host, line_);
    ask_toolchains(&Toolchain::complete, link_, workspace_);
    survey();
    find_left_out_objects(link_, workspace_);
    return std::move(link_);
  }

 private:
  void add_real_refusals() {
    std::vector<Refusal>& known = link_.plan.refusals;
    for (const auto& [word, tool] : workspace_.refused_words) {
      if (has_taken_over(link_.plan.host_driver, tool)) continue;
      const std::optional<Refusal> refusal = locate_refusal(steps_.link, tool, word);
      if (refusal && !contains(known, refusal->argument, &Refusal::argument)) known.push_back(*refusal);
    }
  }

  void locate() {
    LocatedInputs located = locate_inputs(line_, link_.machine, store_, progress_.planned);
    link_.inputs = std::move(located.files);
    for (const Input& input : link_.inputs) {
      if (needs_index(input) && !input.file->indexed)
        throw InputError(input.file->path,
                         "an archive with no index, which the linker refuses; run ranlib on it");
    }
    note_unread_inputs(link_);
    // A device linker passes over a library that it cannot find.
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
    const bool folders_known = none_of(link_.plan.gaps, [](const Gap& gap) {
      return gap.hides_symbols() && gap.kind != GapKind::unread_input;
    });
    if (folders_known || !missing.library.lfs_pointer.empty()) {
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
           fmt::format("{} was not found, but may lie in a directory that the driver adds", name)});
    }
  }

  void add_driver_objects() {
    const auto first_of_user =
        find_if(link_.inputs, [](const Input& input) { return input.argument.has_value(); });
    const InputMode mode{.group = first_of_user == link_.inputs.end() ? 0 : first_of_user->mode.group};
    std::vector<Input> added;
    if (!link_.plan.derived) added.push_back({.file = &assumed_start_up_object(link_, store_), .mode = mode});
    for (const Binary* object : progress_.added) added.push_back({.file = object, .mode = mode});
    link_.inputs.insert(first_of_user, added.begin(), added.end());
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
  LinkInProgress progress_{link_, steps_, line_, workspace_};
  Words missing_names_;
};

}  // namespace

Link resolve_command(const LinkSteps& steps, const Words& library_path, Workspace& workspace,
                     const HostLinkReader& reader) {
  LinkSteps compiled = steps;
  for (Argument& argument : compiled.link.arguments) {
    if (argument.role == Role::source && workspace.files.has_substitute(argument.values.front()))
      argument.role = Role::input;
  }
  if (steps.link.target != LinkTarget::elf) {
    if (reader)
      throw InputError(steps.link.output(), "is linked for Windows, whose linkers are not modelled");
    return resolve_windows_command(compiled, workspace);
  }
  return CommandResolver(compiled, workspace).resolve(library_path, reader);
}

}  // namespace accdoctor
