#pragma once

#include <string>

#include <CLI/CLI.hpp>

namespace accdoctor {

struct ConfigurationChoice {
  std::string file;  // empty to look for .accdoctor.toml
  bool is_off = false;
};

/// Gives the options of a parsed subcommand the values that the file has for them. Throws InputError for a
/// file with a key, a rule or a value that is not known.
void apply_configuration(CLI::App& command, const ConfigurationChoice& choice);

}  // namespace accdoctor
