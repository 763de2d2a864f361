#pragma once

#include <string>

#include <CLI/CLI.hpp>

namespace accdoctor {

/// The manual page ("man") or a shell's completions ("bash", "zsh"), from the options as they are defined.
std::string generate_file(const std::string& kind, const CLI::App& app);

}  // namespace accdoctor
