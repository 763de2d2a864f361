#include <algorithm>
#include <cstdio>
#include <exception>

#include <CLI/CLI.hpp>

#include "report/json.h"
#include "subcommands.h"

namespace accdoctor {
namespace {

constexpr const char* kExamples = R"(Examples:
  accdoctor -- gfortran main.o kernels.o -o app   predict a link, and repair it
  accdoctor libsolver.so                          will it load?
  accdoctor --gpu sm_90 app                       will its kernels run on that GPU?
  accdoctor inspect --symbols kernels.o           what is in it, host and device side
  accdoctor explain missing-runtime

Exit status: 0 nothing found, 1 findings, 2 could not do the job.)";

void add_output_options(CLI::App& command, OutputOptions& output) {
  command.add_option("--format", output.format, "Report format")
      ->check(CLI::IsMember({"text", "json"}))
      ->capture_default_str();
  command.add_option("--color", output.colour, "auto colours a terminal, unless NO_COLOR is set")
      ->check(CLI::IsMember({"auto", "always", "never"}))
      ->capture_default_str();
  command.add_option("--output", output.file, "Write the report to this file")->type_name("FILE");
}

void add_gpu_options(CLI::App& command, GpuOptions& options) {
  command.add_option("--gpu", options.gpus, "The GPU to run on: sm_90, cc90, 9.0 or native (repeatable)")
      ->type_name("GPU")
      ->allow_extra_args(false)
      ->delimiter(',');
  command
      .add_option("--driver-version", options.driver,
                  "The CUDA version of its driver, as nvidia-smi shows it")
      ->type_name("X.Y");
}

CLI::App& add_check(CLI::App& app, CheckOptions& options, OutputOptions& output) {
  CLI::App& command =
      *app.add_subcommand("check", "Diagnose files, or the link command after -- (the default subcommand)");
  command.add_option("paths", options.paths, "Programs, shared objects, objects, archives")
      ->type_name("PATH");
  add_output_options(command, output);
  add_gpu_options(command, options.gpu);
  command.add_flag("-v,--verbose", output.verbose, "List every symbol and every use");
  command.add_option("--ignore", options.ignored, "Leave out this rule's findings (repeatable)")
      ->type_name("RULE")
      ->allow_extra_args(false);
  command.add_option("--fail-on", options.fail_on, "The least severity that gives status 1")
      ->check(CLI::IsMember({"error", "warning", "never"}))
      ->capture_default_str();
  command.add_option("--driver-as", options.driver_as, "The driver that an unknown wrapper runs")
      ->type_name("NAME");
  command.add_option("--search", options.search_folders, "Look for missing libraries here too (repeatable)")
      ->type_name("DIR")
      ->allow_extra_args(false);
  command.add_flag("--no-exec", options.no_exec,
                   "Start no program, not even a driver in its print-only mode");
  command.footer(kExamples);
  return command;
}

/// Usage errors are reported in JSON too, although the options did not parse.
bool asks_for_json(const Words& words) {
  const Words option{"--format", "json"};
  const auto end = std::ranges::find(words, "--");
  return std::find(words.begin(), end, "--format=json") != end ||
         std::search(words.begin(), end, option.begin(), option.end()) != end;
}

int run(Words words) {
  CLI::App app("Finds why an OpenACC, CUDA or Fortran build does not link or load, and how to repair it.",
               "accdoctor");
  app.set_version_flag("--version", "accdoctor " ACCDOCTOR_VERSION);
  app.require_subcommand(1);
  app.footer(kExamples);

  OutputOptions output;
  CheckOptions check;
  const CLI::App& check_command = add_check(app, check, output);
  InspectOptions inspect;
  CLI::App& inspect_command = *app.add_subcommand("inspect", "Show what is in a file, host and device side");
  inspect_command.add_option("paths", inspect.paths, "ELF files, archives, cubins, fatbins, PTX")
      ->type_name("PATH")
      ->required();
  inspect_command.add_flag("--symbols", inspect.symbols, "List the host and device symbols");
  add_output_options(inspect_command, output);
  add_gpu_options(inspect_command, inspect.gpu);
  std::string rule;
  app.add_subcommand("explain", "Print a rule's page, or list the rules")
      ->add_option("rule", rule, "A rule's id");

  if (words.empty()) {
    static_cast<void>(std::fputs(app.help().c_str(), stderr));
    return kCouldNotJudge;
  }
  if (!matches("check inspect explain -h --help --version", words.front()))
    words.insert(words.begin(), "check");
  // The link command is data: none of its options may be taken for ours.
  if (const auto dashes = std::ranges::find(words, "--"); words.front() == "check" && dashes != words.end()) {
    check.has_command = true;
    check.command.assign(dashes + 1, words.end());
    words.erase(dashes, words.end());
  }
  try {
    std::ranges::reverse(words);
    app.parse(words);
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    throw InputError("", std::string(error.what()) + " (see accdoctor --help)");
  }
  if (check_command.parsed()) return run_check(check, output);
  return inspect_command.parsed() ? run_inspect(inspect, output) : run_explain(rule);
}

int fail(const InputError& error, const Words& words) {
  static_cast<void>(std::fputs(("accdoctor: " + printable(error.what()) + "\n").c_str(), stderr));
  if (asks_for_json(words)) static_cast<void>(std::fputs(to_json(error).c_str(), stdout));
  return kCouldNotJudge;
}

}  // namespace
}  // namespace accdoctor

int main(int argc, char** argv) {
  const accdoctor::Words words(argv + 1, argv + argc);
  try {
    return accdoctor::run(words);
  } catch (const accdoctor::InputError& error) {
    return accdoctor::fail(error, words);
  } catch (const std::exception& error) {
    return accdoctor::fail({"", std::string("internal error: ") + error.what()}, words);
  }
}
