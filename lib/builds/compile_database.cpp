#include "builds/compile_database.h"

#include <filesystem>

#include <nlohmann/json.hpp>
#include <unistd.h>

#include "builds/record/record_file.h"
#include "builds/record/variables.h"
#include "support/error.h"
#include "support/file_view.h"
#include "support/json_document.h"
#include "support/reading.h"
#include "support/system.h"

namespace accdoctor {
namespace {

namespace fs = std::filesystem;

std::string output_of(const Words& words, const std::string& source) {
  std::string output = fs::path(source).filename().replace_extension(".o");
  for (size_t i = 1; i < words.size(); ++i) {
    if (matches("-o --output-file --output", words[i - 1])) output = words[i];
    if (matches("-o*.o -o*.obj --output*=*", words[i]))
      output = words[i].substr(
          words[i].starts_with("--") || words[i].starts_with("-o=") ? words[i].find('=') + 1 : 2);
  }
  return output;
}

/// The file in reach, or else the build that the current folder is in.
std::optional<std::string> nearest_compiles() {
  const std::optional<std::string> path = find_compile_database();
  return path ? absolute_path(*path) : find_build_root(".");
}

CompileDatabase read_compiles(const std::string& path) {
  if (!is_folder(path)) return CompileDatabase(path);
  std::vector<CompileDatabase::Entry> entries;
  for (const BuildStep& step : read_whole_build(path).steps) {
    if (step.kind == BuildStep::Kind::compile) entries.push_back({step.command, step.output});
  }
  return CompileDatabase(std::move(entries));
}

}  // namespace

CompileDatabase::CompileDatabase(const std::string& path) {
  if (file_name(path) == file_name(kRecordFile) &&
      file_name(real_path(folder_of(path))) == folder_of(kRecordFile)) {
    for (RecordedStep& step : read_record(folder_of(real_path(folder_of(path)))).steps) {
      if (step.kind != BuildStep::Kind::compile) continue;
      step.command.words.front() = recorded_program(step);
      entries_.push_back({step.command, step.output});
    }
    return;
  }
  const std::string text = read_file(path);
  try {
    JsonDocument owner;
    within_memory(path, [&] { owner.parse(text); });
    const nlohmann::json& document = owner.root();
    for (const nlohmann::json& item : document.get_ref<const nlohmann::json::array_t&>()) {
      const std::string folder =
          real_path(in_folder(folder_of(path), item.at("directory").get<std::string>()));
      const Words words = item.contains("arguments") ? item.at("arguments").get<Words>()
                                                     : shell_split(item.at("command").get<std::string>());
      if (words.empty()) continue;
      entries_.push_back(
          {{folder, words},
           real_path(in_folder(folder, output_of(words, item.at("file").get<std::string>())))});
    }
  } catch (const nlohmann::json::exception& error) {
    const std::string_view cause = error.what();
    throw InputError(path, "not a compilation database: " + std::string(cause.substr(cause.find(' ') + 1)));
  }
}

std::optional<CompileDatabase::Entry> CompileDatabase::command_for(const Binary& object) const {
  const std::string wanted = real_path(object.path);
  std::vector<Entry> commands;
  for (const Entry& entry : entries_) {
    // An archive keeps only a member's name, which objects in other folders may share.
    const bool makes_it = object.member.empty()
                              ? entry.output == wanted
                              : file_name(entry.output) == file_name(object.member) &&
                                    (!is_file(entry.output) || read_file(entry.output) == object.bytes);
    if (makes_it) add_unique(commands, entry);
  }
  return commands.size() == 1 ? std::optional(commands.front()) : std::nullopt;
}

std::optional<std::string> find_compile_database() {
  Words folders{".", "build"};
  for (fs::path folder = real_path("."); folder.has_relative_path(); folder = folder.parent_path())
    folders.push_back(folder.parent_path());
  for (const std::string& folder : folders) {
    for (const char* name : {"compile_commands.json", kRecordFile}) {
      std::string path = fs::path(in_folder(folder, name)).lexically_normal();
      if (const FileStatus status = status_of(path); status.is_file() && status.st_uid == geteuid())
        return path;
    }
  }
  return std::nullopt;
}

std::function<std::optional<PlacedCommand>(const Binary&)> compile_command_finder() {
  using Databases = std::map<std::string, std::optional<CompileDatabase>>;
  return [by_source = Databases()](const Binary& object) mutable -> std::optional<PlacedCommand> {
    const std::optional<std::string> source = nearest_compiles();
    if (!source) return std::nullopt;
    const auto [database, is_new] = by_source.try_emplace(*source);
    try {
      if (is_new) database->second = read_compiles(*source);
    } catch (const InputError&) {
      return std::nullopt;
    }
    const std::optional<CompileDatabase::Entry> entry =
        database->second ? database->second->command_for(object) : std::nullopt;
    return entry ? std::optional(entry->command) : std::nullopt;
  };
}

}  // namespace accdoctor
