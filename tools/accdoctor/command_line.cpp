#include "command_line.h"

#include <algorithm>
#include <sstream>

#include "examples.h"
#include "first_mistakes.h"
#include "generated_files.h"
#include "options.h"
#include "support/error.h"

namespace accdoctor {
namespace {

/// The command is data: none of its options may be taken for ours.
template <class Options>
void take_command(Words& words, Options& options) {
  const auto dashes = std::ranges::find(words, "--");
  if (dashes == words.end()) return;
  options.has_command = true;
  options.command.assign(dashes + 1, words.end());
  words.erase(dashes, words.end());
}

/// The main help starts with the usual ways in, and has its few options last.
class Help : public CLI::Formatter {
 public:
  std::string make_help(const CLI::App* app, std::string name, CLI::AppFormatMode mode) const override {
    if (app->get_parent() != nullptr) return Formatter::make_help(app, std::move(name), mode);
    return make_description(app) + "\n" + kFirstSteps + make_subcommands(app, mode) + make_groups(app, mode) +
           make_footer(app);
  }
};

}  // namespace

int run_command_line(Words words, OutputOptions& output) {
  CLI::App app("Finds why an OpenACC, CUDA or Fortran build does not link or load, and how to repair it.",
               "accdoctor");
  app.formatter(std::make_shared<Help>());
  app.set_version_flag("--version", "accdoctor " ACCDOCTOR_VERSION);
  app.require_subcommand(1);
  app.footer(kExamples);

  CheckOptions check;
  const CLI::App& check_command = add_check(app, check, output);
  DiagnosisOptions launcher;
  const CLI::App& run_command = add_run(app, launcher, output);
  const CLI::App& record_command = add_record(app, launcher, output);
  FixOptions fix;
  const CLI::App& fix_command = add_fix(app, fix, output);
  ProbeOptions probe;
  const CLI::App& probe_command = add_probe(app, probe, output);
  WhyOptions why;
  const CLI::App& why_command = add_why(app, why, output);
  LineOptions line;
  const CLI::App& line_command = add_link_line(app, line, output);
  BindOptions bind;
  const CLI::App& bind_command = add_suggest_bind(app, bind, output);
  InspectOptions inspect;
  const CLI::App& inspect_command = add_inspect(app, inspect, output);
  CheckOptions stored;
  const CLI::App& snapshot_command = add_snapshot(app, stored, output);
  const CLI::App& diff_command = add_diff(app, stored, output);
  std::string rule;
  app.add_subcommand("explain", "Print the page of a rule or of an undefined symbol, or list the rules")
      ->footer(kExplainExamples)
      ->add_option("rule", rule, "A rule's id, an undefined symbol, or a subcommand")
      ->type_name("RULE");
  ConfigurationChoice configuration;
  for (const char* name : {"check", "run", "record", "fix", "link-line", "inspect", "snapshot", "diff"})
    add_configuration_options(*app.get_subcommand(name), configuration);
  app.add_option_function<std::string>(
         "--generate",
         [&](const std::string& kind) {
           print(generate_file(kind, app));
           throw CLI::Success();
         },
         "Print the manual page, or a shell's completions")
      ->check(CLI::IsMember({"man", "bash", "zsh"}));

  if (words.empty() && !has_piped_input()) {
    print_aside(app.help());
    return kCouldNotJudge;
  }
  words = with_help_spelt_out(std::move(words), app);
  if (words.empty() || !(contains(app.get_subcommands(nullptr), words.front(), &CLI::App::get_name) ||
                         matches("-h --help --version --generate*", words.front()))) {
    refuse_mistyped_subcommand(words, app);
    words.insert(words.begin(), "check");
  }
  const Words typed = words;
  refuse_misplaced_command(typed, app, /*parse_failed=*/false);
  if (matches("check fix", words.front()))
    take_command(words, words.front() == "fix" ? fix.link : check.link);
  if (matches("run record", words.front())) take_command(words, launcher.link);
  if (words.front() == "snapshot") take_command(words, stored.link);
  if (words.front() == "probe") take_command(words, probe);
  if (words.front() == "why") take_command(words, why.link);
  try {
    std::ranges::reverse(words);
    app.parse(words);
  } catch (const CLI::Success& request) {
    std::ostringstream text;
    const int status = app.exit(request, text);
    print(text.str());
    return status;
  } catch (const CLI::ParseError& error) {
    refuse_misplaced_command(typed, app, /*parse_failed=*/true);
    throw InputError("", fmt::format("{} (see accdoctor {})", error.what(),
                                     typed.front().starts_with('-') ? "--help" : "help " + typed.front()));
  }
  CLI::App& chosen = *app.get_subcommands().front();
  for (LinkOptions* link : {&check.link, &fix.link, &launcher.link, &why.link, &stored.link})
    link->typed_driver_as = !link->driver_as.empty();
  const auto configure = [&] { apply_configuration(chosen, configuration); };
  if (run_command.parsed()) return run_launcher(launcher, output, configure);
  if (record_command.parsed()) return run_record(launcher, output, configure);
  if (chosen.get_option_no_throw("--config") != nullptr) configure();
  if (check_command.parsed()) return run_check(check, output);
  if (snapshot_command.parsed()) return run_snapshot(stored, output);
  if (diff_command.parsed()) return run_diff(stored, output);
  if (fix_command.parsed()) return run_fix(fix, output);
  if (probe_command.parsed()) return run_probe(probe, output);
  if (why_command.parsed()) return run_why(why, output);
  if (line_command.parsed()) return run_link_line(line, output);
  if (bind_command.parsed()) return run_suggest_bind(bind, output);
  return inspect_command.parsed() ? run_inspect(inspect, output) : run_explain(rule);
}

}  // namespace accdoctor
