#include "builds/ninja/tools.h"

#include <algorithm>
#include <filesystem>

#include <llvm/ADT/StringExtras.h>
#include <nlohmann/json.hpp>

#include "builds/ninja/log.h"
#include "logs/shell_line.h"
#include "support/error.h"
#include "support/lists.h"
#include "support/permissions.h"
#include "support/reading.h"
#include "support/system.h"

namespace accdoctor {
namespace {

Permission find_ninja() { return permission_for(find_program("ninja") ? "ninja" : "ninja-build"); }

/// These tools only read the manifest.
Run ask_ninja(const Build& build, const std::string& manifest, const Words& tool) {
  const Permission ninja = find_ninja();
  if (ninja.file.empty())
    throw InputError(
        build.root, "only `ninja -t` can list the links of this build, and ninja " + to_string(ninja.denial));
  Words command{ninja.file, "-f", manifest, "-t"};
  append(command, tool);
  return run_command({build.root, command}, {.limit = std::chrono::seconds(60)});
}

std::string answer_of(const Build& build, const std::string& manifest, const Words& tool) {
  const Run run = ask_ninja(build, manifest, tool);
  if (!run.succeeded())
    throw InputError(
        in_folder(build.root, manifest),
        run.ending == Ending::timed_out
            ? "ninja -t did not end within 60 seconds"
            : "ninja -t fails on it: " +
                  (run.output.empty() ? run.exit : llvm::StringRef(run.output).split('\n').first.str()));
  return run.output;
}

/// Only compdb shows what is in the response files, which ninja deletes. It needs ninja 1.10.
Words command_lines(const Build& build, const std::string& manifest) {
  const std::string answer = ask_ninja(build, manifest, {"compdb", "-x"}).output;
  const nlohmann::json edges = nlohmann::json::parse(answer, nullptr, /*allow_exceptions=*/false);
  if (!edges.is_array() || edges.empty()) return split(answer_of(build, manifest, {"commands"}), '\n');
  Words lines;
  for (const nlohmann::json& edge : edges) lines.push_back(edge.value("command", ""));
  return lines;
}

/// CMake's rule is LANG_KIND_LINKER__TARGET_CONFIG, with .2b for a +.
std::string target_of_rule(llvm::StringRef rule) {
  std::string name;
  for (llvm::StringRef rest = rule.split("_LINKER__").second.rsplit('_').first; !rest.empty();) {
    const bool is_escape = rest.consume_front(".");
    name +=
        is_escape ? llvm::fromHex(rest.take_front(2).take_while(llvm::isHexDigit)) : rest.take_front().str();
    rest = rest.substr(is_escape ? 2 : 1);
  }
  return name;
}

/// Where CMake names a target's folder by a hash, only the manifest tells whose it is.
void name_short_folders(Build& build, const std::string& manifest) {
  const auto is_short = [](const BuildTarget& target) {
    return file_name(folder_of(target.object_folder)) == ".o";
  };
  if (std::ranges::none_of(build.targets, is_short)) return;
  const std::string text = read_file(in_folder(build.root, manifest));
  for (BuildTarget& target : build.targets) {
    const size_t variable =
        text.rfind("  OBJECT_DIR = " + path_within(target.object_folder, build.root) + "\n");
    const size_t rule = variable == std::string::npos ? variable : text.rfind("_LINKER__", variable);
    if (is_short(target) && rule != std::string::npos)
      target.name = target_of_rule(text.substr(rule, text.find_first_of(" \n", rule) - rule));
  }
}

void name_outputs(Build& build, const std::string& manifest) {
  name_short_folders(build, manifest);
  for (const std::string& line : split(answer_of(build, manifest, {"targets", "all"}), '\n')) {
    const auto [file, rule] = llvm::StringRef(line).rsplit(": ");
    if (!rule.contains("_LINKER") || rule.contains("_DEVICE_LINKER")) continue;
    const std::string output = real_path(in_folder(build.root, file));
    if (build.system == BuildSystem::meson) {
      build.targets.push_back({.name = file.str(), .output = output, .object_folder = output + ".p"});
    } else if (const auto target = std::ranges::find(build.targets, target_of_rule(rule), &BuildTarget::name);
               target != build.targets.end() && target->output.empty()) {
      target->output = output;
    }
  }
}

void add_link(Build& build, const PlacedCommand& link) {
  const std::string name = named_output(link.words);
  const std::string output = real_path(in_folder(link.folder, name.empty() ? "a.out" : name));
  for (BuildTarget& target : build.targets) {
    if (target.output == output) {
      target.link = link;
      return;
    }
    if (output.ends_with("/cmake_device_link.o") && output.starts_with(target.object_folder + "/")) {
      if (!target.device_link) target.device_link = link;
      return;
    }
  }
  build.targets.push_back({.name = name.empty() ? "a.out" : name, .output = output, .link = link});
}

/// Only a manifest that is newer than an output can have a new command for it.
void mark_new_commands(Build& build, const std::string& manifest) {
  std::map<std::string, BuildTarget*> older;
  for (BuildTarget& target : build.targets) {
    if (target.link && is_newer_than(in_folder(build.root, manifest), target.output))
      older[target.output] = &target;
  }
  if (older.empty()) return;
  const auto target_of = [&](const std::string& output) {
    return older.find(real_path(in_folder(build.root, output)));
  };
  const auto edges = nlohmann::json::parse(ask_ninja(build, manifest, {"compdb"}).output, nullptr,
                                           /*allow_exceptions=*/false);
  std::map<std::string, std::string> commands;
  for (const nlohmann::json& edge : edges.is_array() ? edges : nlohmann::json::array()) {
    const std::string command = edge.value("command", "");
    // The hash also covers a response file.
    if (!command.empty() && !matches("*.rsp*", command) && target_of(edge.value("output", "")) != older.end())
      commands[edge.value("output", "")] = command;
  }
  for (const std::string& output : outputs_with_new_commands(find_ninja().file, build.root, commands))
    target_of(output)->second->has_new_command = true;
}

void read_manifest(Build& build, const std::string& manifest) {
  if (build.system != BuildSystem::ninja) name_outputs(build, manifest);
  for (const std::string& line : command_lines(build, manifest)) {
    for (PlacedCommand& link : links_in_line(line)) {
      link.folder = real_path(in_folder(build.root, link.folder));
      add_link(build, link);
    }
  }
  mark_new_commands(build, manifest);
}

bool has_objects(const BuildTarget& target) {
  std::error_code error;
  for (std::filesystem::recursive_directory_iterator entry(target.object_folder, error), end;
       !error && entry != end; entry.increment(error)) {
    if (entry->path().extension() == ".o") return true;
  }
  return false;
}

}  // namespace

void read_ninja_links(Build& build) {
  // Ninja Multi-Config has each target once for each configuration. Those that were built count.
  std::vector<BuildTarget> built;
  for (const std::string& file : list_folder(in_folder(build.root, "CMakeFiles"), "impl-*.ninja")) {
    const std::string configuration =
        std::filesystem::path(file).stem().string().substr(std::string_view("impl-").size());
    Build part = build;
    for (BuildTarget& target : part.targets) target.object_folder += "/" + configuration;
    if (std::ranges::none_of(part.targets, has_objects)) continue;
    read_manifest(part, "build-" + configuration + ".ninja");
    // CMake 4.4 lists the other configurations' device links too.
    std::erase_if(part.targets, [](const BuildTarget& target) {
      return target.object_folder.empty() && target.output.ends_with("/cmake_device_link.o");
    });
    append(built, part.targets);
  }
  if (built.empty()) {
    read_manifest(build, "build.ninja");
  } else {
    build.targets = std::move(built);
  }
}

}  // namespace accdoctor
