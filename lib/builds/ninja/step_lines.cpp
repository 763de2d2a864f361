#include "builds/ninja/step_lines.h"

#include <filesystem>

#include "logs/shell_line.h"
#include "support/response_files.h"
#include "support/source_names.h"
#include "support/system.h"
#include "toolchains/driver.h"

namespace accdoctor {
namespace {

using StepKind = BuildStep::Kind;

bool has_word(const Words& words, std::string_view patterns) {
  return any_of(words, [&](const std::string& word) { return matches(patterns, word); });
}

std::vector<Words> chained_commands(std::string_view line) {
  std::vector<Words> commands(1);
  for (std::string& word : shell_split(line)) {
    if (matches("&& || | ;", word)) {
      commands.emplace_back();
    } else {
      commands.back().push_back(std::move(word));
    }
  }
  return commands;
}

/// Without variables, ccache, and CMake's `cmake -E __run_co_compile ... --`.
Words without_launchers(const Words& words) {
  auto start = std::ranges::find(words, "--");
  start = start == words.end() ? words.begin() : start + 1;
  while (start != words.end() && (matches("[A-Z_]*=*", *start) || is_launcher(*start))) ++start;
  const auto options = std::find_if(start, words.end(), [](auto& word) { return matches("-* echo", word); });
  const auto driver = std::find_if(start, options, [](auto& word) { return identify_driver(word); });
  return {driver == options ? start : driver, words.end()};
}

std::string object_of(const Words& words) {
  if (std::string output = named_output(words); !output.empty()) return output;
  const auto source = find_if(words, is_source_name);
  return source == words.end() ? "" : std::filesystem::path(*source).stem().string() + ".o";
}

/// CMake gives nvcc its objects and libraries in files.
PlacedCommand spelt_out(const PlacedCommand& command) {
  if (!is_folder(command.folder)) return command;
  const InContext there(context_in(command.folder));
  Words words;
  for (const std::string& word : command.words) {
    if (!words.empty() && words.back() == "--options-file" && is_file(word)) {
      words.back() = "@" + word;
    } else {
      words.push_back(word);
    }
  }
  return {command.folder, expand_linker_words(words)};
}

}  // namespace

void StepLines::read(std::string_view line, const std::string& folder) {
  std::string present = folder;
  for (const Words& words : chained_commands(line)) {
    if (words.size() == 2 && words.front() == "cd") {
      present = real_path(in_folder(present, words.back()));
    } else {
      read_command({present, without_launchers(words)});
    }
  }
  for (const PlacedCommand& link : links_in_line(line)) {
    const std::string output = named_output(link.words);
    add(has_word(link.words, "-dlink --device-link") ? StepKind::device_link : StepKind::link,
        {link.folder.empty() ? folder : real_path(in_folder(folder, link.folder)), link.words},
        output.empty() ? "a.out" : output);
  }
}

void StepLines::read_command(const PlacedCommand& command) {
  Words words = command.words;
  if (words.size() < 3) return;
  if (matches("ar *-ar ar-[0-9]* *-ar-[0-9]*", file_name(words.front()))) {
    const auto archive = find_if(words, [](const std::string& word) { return word.ends_with(".a"); });
    if (archive != words.end() && matches("*[qr]*", words[1])) add(StepKind::archive, command, *archive);
  } else if (contains(words, "-E") || (contains(words, "-P") && is_source_name(named_output(words)))) {
    // Intel's compilers preprocess into a file under -P.
    if (!contains(words, "-E")) std::ranges::replace(words, std::string("-P"), std::string("-E"));
    std::ranges::replace(words, std::string(">"), std::string("-o"));
    if (const std::string text = named_output(words); matches("*-pp.*", text))
      preprocessors_[real_path(in_folder(command.folder, text))] = words;
  } else if (has_word(words, "-c -dc --compile --device-c") && !has_word(words, "-dlink --device-link")) {
    // A compiler that is not known still shows by its output.
    if (identify_driver(words.front()) || matches("*.o *.obj", named_output(words)))
      add(StepKind::compile, command, object_of(words));
  } else if (has_word(words, "-lib --lib") && identify_driver(words.front())) {
    add(StepKind::archive, command, named_output(words));
  }
}

void StepLines::add(StepKind kind, const PlacedCommand& written, const std::string& output) {
  if (output.empty()) return;
  const PlacedCommand command = spelt_out(written);
  const std::string path = real_path(in_folder(command.folder, output));
  const auto [maker, is_new] = makers_.emplace(path, steps_.size());
  if (is_new) {
    steps_.push_back({.kind = kind, .command = command, .output = path});
  } else if (BuildStep& step = steps_[maker->second]; kind == StepKind::archive && step.command != command) {
    // CMake fills a long archive by several commands.
    append_unique(step.command.words,
                  Words(std::ranges::find(command.words, output) + 1, command.words.end()));
  }
}

std::vector<BuildStep> StepLines::steps() && {
  // Under Ninja, CMake compiles Fortran from a preprocessed copy, which may be absent or old.
  for (BuildStep& step : steps_) {
    const auto copy = find_if(step.command.words, [](auto& word) { return matches("[!-]*-pp.*", word); });
    if (step.kind != StepKind::compile || copy == step.command.words.end()) continue;
    const auto maker = preprocessors_.find(real_path(in_folder(step.command.folder, *copy)));
    if (maker == preprocessors_.end()) continue;
    Words words = maker->second;
    std::ranges::replace(words, std::string("-E"), std::string("-c"));
    std::ranges::replace(words, named_output(words), named_output(step.command.words));
    step.command.words = std::move(words);
  }
  return std::move(steps_);
}

}  // namespace accdoctor
