#include "generated_files.h"

#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>

#include "examples.h"
#include "output/ci.h"
#include "support/lists.h"
#include "support/text.h"

namespace accdoctor {
namespace {

std::vector<const CLI::Option*> shown_options(const CLI::App& command) {
  return command.get_options([](const CLI::Option* option) { return !option->get_group().empty(); });
}

Words names_of(const CLI::Option& option) {
  Words names;
  for (const std::string& name : option.get_snames()) names.push_back("-" + name);
  for (const std::string& name : option.get_lnames()) names.push_back("--" + name);
  return names;
}

bool takes_value(const CLI::Option& option) { return option.get_items_expected_max() != 0; }

std::string value_name(const CLI::Option& option) {
  const std::string type = option.get_type_name();
  const llvm::StringRef set = llvm::StringRef(type).split('{').second.split('}').first;
  return set.empty() ? type.substr(0, type.find(':')) : replaced(set, ",", "|");
}

/// Empty where any text, or a file, will do.
std::string choices(const CLI::Option& option) {
  const std::string name = value_name(option);
  if (name != "RULE") return name.find('|') == std::string::npos ? "" : replaced(name, "|", " ");
  Words rules;
  for (const RulePage& page : rule_pages()) rules.emplace_back(page.rule);
  return join(rules, " ");
}

std::string roff(std::string_view text) {
  Words lines;
  for (const llvm::StringRef line : llvm::split(text, '\n'))
    lines.push_back("\\&" + replaced(replaced(replaced(line, "\\", "\\e"), "-", "\\-"), "`", ""));
  return join(lines, "\n") + "\n";
}

std::string manual_page(const CLI::App& app) {
  std::string page = ".TH ACCDOCTOR 1 \"\" \"accdoctor " ACCDOCTOR_VERSION
                     "\"\n.SH NAME\naccdoctor \\- diagnose OpenACC, CUDA and Fortran links\n.SH SYNOPSIS\n" +
                     roff("accdoctor [SUBCOMMAND] [OPTIONS] [PATH...] [-- COMMAND]") + ".SH DESCRIPTION\n" +
                     roff(app.get_description()) + ".PP\n.nf\n" + roff(kFirstSteps) + roff(app.get_footer()) +
                     ".fi\n.SH SUBCOMMANDS\n";
  for (const CLI::App* command : app.get_subcommands(nullptr)) {
    page += ".SS " + command->get_name() + "\n" + roff(command->get_description());
    for (const CLI::Option* option : shown_options(*command)) {
      const std::string names = join(names_of(*option), ", ");
      page += ".TP\n" +
              roff(names + (names.empty() || !takes_value(*option) ? "" : " ") +
                   (takes_value(*option) ? value_name(*option) : "")) +
              roff(option->get_description());
    }
    page += ".PP\n.nf\n" + roff(command->get_footer()) + ".fi\n";
  }
  page += ".SH RULES\n";
  for (const RulePage& rule : rule_pages()) page += ".TP\n" + roff(rule.rule) + roff(rule.summary());
  return page + ".SH FILES\n.TP\n" + roff(".accdoctor.toml") +
         roff("Options and ignores, in the current directory or above it in the repository.");
}

std::string bash_completions(const CLI::App& app) {
  Words subcommands;
  std::string values;
  std::string options;
  for (const CLI::App* command : app.get_subcommands(nullptr)) {
    subcommands.push_back(command->get_name());
    Words names;
    for (const CLI::Option* option : shown_options(*command)) {
      append(names, names_of(*option));
      if (!takes_value(*option)) continue;
      for (const std::string& name : names_of(*option))
        values += fmt::format("    {}:{}) words='{}' ;;\n", command->get_name(), name, choices(*option));
      if (option->get_positional() && !choices(*option).empty())
        values += fmt::format("    {0}:{0}) words='{1}' ;;\n", command->get_name(), choices(*option));
    }
    options += fmt::format("    {}:-*) words='{}' ;;\n", command->get_name(), join(names, " "));
  }
  return fmt::format(R"(# shellcheck shell=bash
_accdoctor() {{
  local current=${{COMP_WORDS[COMP_CWORD]}} subcommand=check words='' i
  COMPREPLY=()
  for ((i = 1; i < COMP_CWORD; i++)); do
    [[ ${{COMP_WORDS[i]}} == -- ]] || continue
    ((i == COMP_CWORD - 1)) && mapfile -t COMPREPLY < <(compgen -c -- "$current")
    return 0
  done
  [[ ' {0} ' == *" ${{COMP_WORDS[1]}} "* ]] && subcommand=${{COMP_WORDS[1]}}
  ((COMP_CWORD == 1)) && words='{0}'
  case $subcommand:${{COMP_WORDS[COMP_CWORD - 1]}} in
{1}  esac
  case $subcommand:$current in
{2}  esac
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}}
complete -o default -F _accdoctor accdoctor
)",
                     join(subcommands, " "), values, options);
}

std::string zsh_text(std::string text) {
  for (const char* mark : {"[", "]", ":"}) text = replaced(text, mark, std::string("\\") + mark);
  return text;
}

Words zsh_specifications(const CLI::App& command) {
  Words specifications;
  for (const CLI::Option* option : shown_options(command)) {
    const std::string action = choices(*option).empty() ? "_files" : "(" + choices(*option) + ")";
    const std::string value = takes_value(*option) ? ":" + value_name(*option) + ":" + action : "";
    if (option->get_positional()) specifications.push_back("*" + value);
    for (const std::string& name : names_of(*option))
      specifications.push_back(fmt::format("*{}[{}]{}", name, zsh_text(option->get_description()), value));
  }
  return specifications;
}

std::string zsh_completions(const CLI::App& app) {
  Words subcommands;
  Words names;
  std::string cases;
  for (const CLI::App* command : app.get_subcommands(nullptr)) {
    names.push_back(command->get_name());
    subcommands.push_back(command->get_name() + ":" + zsh_text(command->get_description()));
    cases += fmt::format("  {}) _arguments {} ;;\n", command->get_name(),
                         shell_join(zsh_specifications(*command)));
  }
  return fmt::format(R"(#compdef accdoctor
local subcommand=check dashes=${{words[(i)--]}}
local -a subcommands=({})
if ((dashes < CURRENT)); then
  words=("${{(@)words[dashes + 1, -1]}}")
  ((CURRENT -= dashes))
  _normal
  return
fi
((CURRENT == 2)) && _describe subcommand subcommands
if ((CURRENT > 2)) && [[ $words[2] == ({}) ]]; then
  subcommand=$words[2]
  shift words
  ((CURRENT--))
fi
case $subcommand in
{}esac
)",
                     shell_join(subcommands), join(names, "|"), cases);
}

}  // namespace

std::string generate_file(const std::string& kind, const CLI::App& app) {
  if (kind == "man") return manual_page(app);
  return kind == "bash" ? bash_completions(app) : zsh_completions(app);
}

}  // namespace accdoctor
