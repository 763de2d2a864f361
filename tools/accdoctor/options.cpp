#include "options.h"

#include "examples.h"
#include "support/jobs.h"

namespace accdoctor {
namespace {

const CLI::Validator& not_empty() {
  static const CLI::Validator validator(
      [](const std::string& value) { return value.empty() ? "is empty" : ""; }, "");
  return validator;
}

void add_output_options(CLI::App& command, OutputOptions& output, const Words& formats = {"text", "json"}) {
  command.add_option("--format", output.format, "Report format")
      ->check(CLI::IsMember(formats))
      ->capture_default_str();
  command.add_option("--color", output.colour, "auto colours a terminal, unless NO_COLOR is set")
      ->check(CLI::IsMember({"auto", "always", "never"}))
      ->capture_default_str();
  command.add_option("--output", output.file, "Write the report to this file")->type_name("FILE");
}

void add_gpu_options(CLI::App& command, GpuOptions& options) {
  command
      .add_option("--gpu", options.gpus, "The GPU to run on: H100, sm_90, cc90, 9.0 or native (repeatable)")
      ->type_name("GPU")
      ->allow_extra_args(false)
      ->delimiter(',');
  command
      .add_option("--driver-version", options.driver,
                  "The CUDA version of its driver, as nvidia-smi shows it")
      ->type_name("X.Y");
}

void add_search_option(CLI::App& command, Words& folders) {
  command.add_option("--search", folders, "Look for missing libraries here too (repeatable)")
      ->type_name("DIR")
      ->allow_extra_args(false);
}

void add_driver_as_option(CLI::App& command, std::string& driver) {
  command.add_option("--driver-as", driver, "The driver that an unknown wrapper runs")->type_name("NAME");
}

void add_no_exec_option(CLI::App& command, bool& no_exec) {
  command.add_flag("--no-exec", no_exec, "Start no program, not even a driver in its print-only mode");
}

void add_link_options(CLI::App& command, LinkOptions& options, OutputOptions& output) {
  add_gpu_options(command, options.gpu);
  command.add_flag("-v,--verbose", output.verbose,
                   "List every symbol and every use, and the notes that all is normal");
  command.add_option("--ignore", options.ignored, "Leave out this rule's findings (repeatable)")
      ->type_name("RULE")
      ->allow_extra_args(false);
  add_driver_as_option(command, options.driver_as);
  add_search_option(command, options.search_folders);
  command
      .add_option("--fortran-sources", options.fortran_sources,
                  "The most Fortran sources to read for their calls; 256, or 16 with --predict")
      ->type_name("N")
      ->check(CLI::Range(0, 1000000));
}

void add_allow_undecided_option(CLI::App& command, bool& allows) {
  command.add_flag("--allow-undecided", allows,
                   "End with status 0 in place of 4 where the verdict is undecided");
}

void add_diagnosis_options(CLI::App& command, DiagnosisOptions& options, OutputOptions& output,
                           const Words& formats = {"text", "json", "sarif", "github", "gitlab", "junit"}) {
  add_output_options(command, output, formats);
  add_link_options(command, options.link, output);
  command
      .add_option("--ignore-symbol", options.ignored_symbols,
                  "Leave out findings whose symbols all match (repeatable)")
      ->type_name("GLOB")
      ->allow_extra_args(false);
  command
      .add_option("--ignore-path", options.ignored_paths,
                  "Leave out findings on this file or directory (repeatable)")
      ->type_name("GLOB")
      ->allow_extra_args(false);
  add_no_exec_option(command, options.no_exec);
  command.add_flag("--trust-build", options.trust_build,
                   "Ask the drivers that a log or a build directory names, even if they are not on PATH");
}

void add_timeout_option(CLI::App& command, unsigned& seconds) {
  command.add_option("--timeout", seconds, "The time allowed for each command")
      ->type_name("SECONDS")
      ->check(CLI::Range(1, 86400))
      ->capture_default_str();
}

std::vector<CLI::Option*> add_gpu_run_options(CLI::App& command, GpuRunOptions& options) {
  CLI::Option* launcher = command
                              .add_option("--launcher", options.launcher,
                                          "Probe each rank of this command, such as \"srun -N 64\"")
                              ->type_name("COMMAND")
                              ->check(not_empty());
  return {
      command
          .add_option("--call", options.entry,
                      "Call this void(void) or int(void) function of the shared object")
          ->type_name("SYMBOL")
          ->check(not_empty()),
      command
          .add_option("--returns", options.returns, "Which of the two it is, where no debug information says")
          ->check(CLI::IsMember({"int", "void"})),
      command.add_option("--lang", options.language, "The sample program's language")
          ->transform(CLI::IsMember({"c", "c++", "fortran"}, CLI::ignore_case)),
      command
          .add_option("--compiler", options.compiler,
                      "Its compiler: gcc, g++, gfortran, nvc, nvc++, nvfortran, clang, flang, mpif90 ...")
          ->type_name("NAME"),
      command.add_flag("--openmp", options.openmp, "Give it OpenMP target regions in place of OpenACC"),
      command
          .add_option("--build-only", options.build_only,
                      "Build the sample program in this directory, for probe --run")
          ->type_name("DIR")
          ->check(not_empty()),
      launcher,
      command
          .add_option("--launcher-timeout", options.launcher_seconds,
                      "The time allowed for it; by default twice --timeout, and 15")
          ->type_name("SECONDS")
          ->check(CLI::Range(1, 604800))
          ->needs(launcher),
      command
          .add_option("--cupti", options.cupti,
                      "The toolkit's libcupti.so, or none; by default it is looked for")
          ->type_name("FILE"),
  };
}

void add_python_option(CLI::App& command, std::string& python) {
  command.add_option("--python", python, "Judge each PATH or module's name as this Python would import it")
      ->type_name("PYTHON")
      ->check(not_empty());
}

}  // namespace

void add_configuration_options(CLI::App& command, ConfigurationChoice& choice) {
  CLI::Option* file =
      command.add_option("--config", choice.file, "Take options from this file, in place of .accdoctor.toml")
          ->type_name("FILE");
  command.add_flag("--no-config", choice.is_off, "Read no .accdoctor.toml")->excludes(file);
  command
      .add_option_function<unsigned>("-j,--jobs", set_jobs,
                                     "Threads to read with; by default one a core, up to 16")
      ->type_name("N")
      ->check(CLI::Range(1, 1024));
}

const CLI::App& add_check(CLI::App& app, CheckOptions& options, OutputOptions& output) {
  CLI::App& command = *app.add_subcommand(
      "check", "Diagnose files, a directory, a log, or the link command after -- (the default)");
  command.add_option("paths", options.paths, "Programs, libraries, objects, directories, or a snapshot")
      ->type_name("PATH");
  command.add_option("--log", options.log, "A build or run log; - is standard input")
      ->type_name("FILE")
      ->check(not_empty());
  add_python_option(command, options.python);
  add_diagnosis_options(command, options, output);
  command.add_flag("--predict", options.predict, "Check a link command from its files, without running it");
  add_timeout_option(command, options.seconds);
  add_allow_undecided_option(command, options.allow_undecided);
  command.add_option("--fail-on", options.fail_on, "The least severity that gives status 1")
      ->check(CLI::IsMember({"error", "warning", "never"}))
      ->capture_default_str();
  command.add_option("--baseline", options.baseline, "Accept the findings of this JSON report")
      ->type_name("FILE");
  command.add_flag("--update-baseline", options.update_baseline, "First write today's findings to that file");
  command.add_flag("-q,--quiet", options.quiet, "Print no text report if the verdict is sound");
  command.footer(kCheckExamples);
  return command;
}

const CLI::App& add_run(CLI::App& app, DiagnosisOptions& options, OutputOptions& output) {
  CLI::App& command = *app.add_subcommand("run", "Run the command after --, and explain it if it fails");
  add_diagnosis_options(command, options, output);
  command.footer(kRunExamples);
  return command;
}

const CLI::App& add_record(CLI::App& app, DiagnosisOptions& options, OutputOptions& output) {
  CLI::App& command =
      *app.add_subcommand("record", "Run the build after --, note its steps in .accdoctor/, and check them");
  add_diagnosis_options(command, options, output);
  command.footer(kRecordExamples);
  return command;
}

const CLI::App& add_probe(CLI::App& app, ProbeOptions& options, OutputOptions& output) {
  CLI::App& command = *app.add_subcommand(
      "probe", "Try the machine, your files, the program after --, or a sample program on the GPU");
  command.add_option("paths", options.paths, "Shared objects, programs, objects, archives, device images")
      ->type_name("PATH");
  command.add_flag("--recipe", options.recipe,
                   "Build and run a sample program of OpenACC or OpenMP and CUDA, with the flags of a link "
                   "command after -- if there is one");
  command
      .add_option("--run", options.run_folder,
                  "Run the sample program that --build-only left in this directory")
      ->type_name("DIR")
      ->check(not_empty());
  command
      .add_option("--gpu", options.gpus,
                  "The GPU to build the sample program for; by default those here (repeatable)")
      ->type_name("GPU")
      ->allow_extra_args(false)
      ->delimiter(',');
  add_driver_as_option(command, options.driver_as);
  add_gpu_run_options(command, options.run);
  add_allow_undecided_option(command, options.allow_undecided);
  add_timeout_option(command, options.seconds);
  add_output_options(command, output);
  command.add_flag("-v,--verbose", output.verbose,
                   "List every kernel and rank, and all that each command printed");
  command.add_option("--node", options.node_job)->group("");
  command.footer(kProbeExamples);
  return command;
}

const CLI::App& add_fix(CLI::App& app, FixOptions& options, OutputOptions& output) {
  CLI::App& command = *app.add_subcommand(
      "fix", "Repair a whole build, or the link command after --, and try it in a temporary directory");
  CLI::Option* folder =
      command.add_option("directory", options.folder, "A build directory, or one with a record")
          ->type_name("DIR");
  command.add_flag("--diff", options.diff, "Print only the patch of its build files, for patch -p1")
      ->needs(folder);
  command
      .add_flag("--trust-build", options.trust_build,
                "Run the compilers that it names, even if PATH finds others")
      ->needs(folder);
  command
      .add_flag("--apply", options.apply,
                "Run the command for real, once it is verified and any probe has passed")
      ->excludes(folder);
  add_timeout_option(command, options.seconds);
  command
      .add_option("--compile-commands", options.compile_database,
                  "A compile_commands.json, or its directory, for compile fixes")
      ->type_name("FILE");
  add_output_options(command, output);
  add_link_options(command, options.link, output);
  add_allow_undecided_option(command, options.allow_undecided);
  CLI::Option* probe = command.add_flag(
      "--probe", options.probe, "Then try the output, and a sample program with its flags, on the GPU");
  probe->excludes(folder);
  for (CLI::Option* option : add_gpu_run_options(command, options.run)) option->needs(probe);
  command.footer(kFixExamples);
  return command;
}

const CLI::App& add_why(CLI::App& app, WhyOptions& options, OutputOptions& output) {
  CLI::App& command = *app.add_subcommand(
      "why", "Show who asks for a library or a symbol, which file supplies it, and how that is found");
  command
      .add_option("operands", options.operands,
                  "A library or a symbol, or none for the tree; then a program or a shared object, unless a "
                  "link command follows --")
      ->type_name("[NAME] PATH")
      ->check(not_empty());
  add_output_options(command, output);
  command.add_flag("-v,--verbose", output.verbose, "List every user, symbol and other copy");
  add_driver_as_option(command, options.link.driver_as);
  add_no_exec_option(command, options.no_exec);
  command.footer(kWhyExamples);
  return command;
}

const CLI::App& add_suggest_bind(CLI::App& app, BindOptions& options, OutputOptions& output) {
  CLI::App& command = *app.add_subcommand(
      "suggest-bind", "Write the declarations that call a device or host function from another language");
  command.add_option("paths", options.paths, "Objects, archives, libraries, cubins, PTX")
      ->type_name("PATH")
      ->required();
  command.add_option("--name", options.names, "A plain or qualified name, a symbol, or a glob (repeatable)")
      ->type_name("NAME")
      ->allow_extra_args(false);
  command
      .add_option("--lang", options.language,
                  "The caller's language; by default that of the calling file, or C")
      ->transform(CLI::IsMember({"c", "c++", "fortran"}, CLI::ignore_case));
  command.add_option("--returns", options.returns, "The return type, in C, where the files do not settle it")
      ->type_name("TYPE");
  CLI::Option* wrapper = command.add_flag(
      "--wrapper", options.wrappers, "Write an extern \"C\" __device__ wrapper, for a compiler without bind");
  command.add_option("--module", options.module, "Write them as one Fortran module of this name")
      ->type_name("NAME")
      ->check(not_empty())
      ->excludes(wrapper);
  add_output_options(command, output);
  command.footer(kBindExamples);
  return command;
}

const CLI::App& add_link_line(CLI::App& app, LineOptions& options, OutputOptions& output) {
  CLI::App& command = *app.add_subcommand("link-line", "Print the commands that link these files");
  command.add_option("paths", options.paths, "Objects, archives, shared objects")
      ->type_name("PATH")
      ->required();
  command
      .add_option("--driver", options.driver,
                  "gcc, g++, gfortran, nvcc, mpicc, nvfortran, pgf90 ...; by default the best one")
      ->type_name("NAME");
  command.add_flag("--shared", options.shared, "Link a shared object");
  command.add_option("-o", options.output, "The file that the link is to write")->type_name("OUT");
  command.add_option("--nvhpc", options.nvhpc_folder, "The installation of NVHPC or PGI")->type_name("DIR");
  command
      .add_option("--dryrun-output", options.printed_file,
                  "What a vendor's -dryrun, --dryrun or -### printed; - is standard input")
      ->type_name("FILE");
  add_output_options(command, output, {"text", "shell", "make", "cmake", "json"});
  add_search_option(command, options.search_folders);
  add_no_exec_option(command, options.no_exec);
  command.footer(kLineExamples);
  return command;
}

const CLI::App& add_snapshot(CLI::App& app, CheckOptions& options, OutputOptions& output) {
  CLI::App& command = *app.add_subcommand(
      "snapshot", "Write one file to keep or to mail, about files, a directory or the link command after --");
  command.add_option("paths", options.paths, "Programs, libraries, objects, directories")->type_name("PATH");
  add_python_option(command, options.python);
  add_diagnosis_options(command, options, output, {"json"});
  command.get_option("--format")->default_str("json");
  command.add_flag("--predict", options.predict, "Check a link command from its files, without running it");
  add_timeout_option(command, options.seconds);
  command.footer(kSnapshotExamples);
  return command;
}

const CLI::App& add_diff(CLI::App& app, CheckOptions& options, OutputOptions& output) {
  CLI::App& command =
      *app.add_subcommand("diff", "Show what differs between two programs, directories or snapshots");
  command.add_option("paths", options.paths, "The old one, and then the new one")->type_name("PATH");
  add_python_option(command, options.python);
  add_diagnosis_options(command, options, output, {"text", "json"});
  command.get_option("--verbose")->description("List every difference, and every file that has it");
  command.footer(kDiffExamples);
  return command;
}

const CLI::App& add_inspect(CLI::App& app, InspectOptions& options, OutputOptions& output) {
  CLI::App& command = *app.add_subcommand(
      "inspect", "Show what is in a file or a snapshot, or which GPUs a directory serves");
  command
      .add_option("paths", options.paths,
                  "ELF or Windows files, archives, cubins, fatbins, PTX, directories, or a snapshot")
      ->type_name("PATH")
      ->required();
  command.add_flag("--symbols", options.symbols, "List the host and device symbols");
  command.add_flag("-v,--verbose", output.verbose, "Of a directory or a snapshot, list every file");
  add_output_options(command, output);
  add_gpu_options(command, options.gpu);
  command.footer(kInspectExamples);
  return command;
}

}  // namespace accdoctor
