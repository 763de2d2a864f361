#include "builds/record/record_file.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/JSON.h>
#include <llvm/Support/raw_ostream.h>
#include <nlohmann/json.hpp>
#include <sys/stat.h>

#include "support/error.h"
#include "support/json_document.h"
#include "support/reading.h"
#include "support/system.h"

namespace accdoctor {
namespace {

using Json = nlohmann::json;

constexpr int kRecordFormat = 1;
constexpr std::array<std::string_view, 4> kKindNames{"compile", "archive", "device-link", "link"};

/// JSON cannot hold a name that is not UTF-8.
Json stored(const std::string& text) {
  return llvm::json::isUTF8(text) ? Json(text) : Json{{"hex", llvm::toHex(text)}};
}

Json stored(const Words& words) {
  Json list = Json::array();
  for (const std::string& word : words) list.push_back(stored(word));
  return list;
}

class RecordParser {
 public:
  explicit RecordParser(const std::string& root)
      : root_(root), name_(path_within(in_folder(root, kRecordFile), ".")) {}

  [[nodiscard]] BuildRecord parse(std::string_view text) const {
    try {
      JsonDocument owner;
      owner.parse(text);
      const Json& document = owner.root();
      if (const auto format = whole_number(document.at("format")); format != kRecordFormat)
        refuse(fmt::format("it has format {}, and this accdoctor reads {}", format, kRecordFormat));
      const std::string old_root = path_of(document.at("root"));
      RecordedSteps steps;
      for (const Json& item : document.at("steps").get_ref<const Json::array_t&>())
        move_paths(steps.emplace_back(step_of(item)), old_root, root_);
      return {std::move(steps), document.value("other_failure", false)};
    } catch (const Json::exception& error) {
      const std::string_view cause = error.what();
      refuse(std::string(cause.substr(cause.find(' ') + 1)));
    }
  }

 private:
  [[noreturn]] void refuse(const std::string& cause) const {
    throw InputError(name_,
                     "cannot be read as a record: " + cause + "; delete it, and record the build again");
  }

  [[nodiscard]] std::string text_of(const Json& value) const {
    std::string text = value.is_object() ? "" : value.get<std::string>();
    if ((value.is_object() && !llvm::tryGetFromHex(value.at("hex").get<std::string>(), text)) ||
        contains(text, '\0'))
      refuse("a word is not text");
    return text;
  }

  [[nodiscard]] int64_t whole_number(const Json& value) const {
    if (!value.is_number_integer()) refuse("a number is not whole, or is out of range");
    return value.get<int64_t>();
  }

  [[nodiscard]] std::string path_of(const Json& value) const {
    std::string path = text_of(value);
    if (!path.starts_with('/')) refuse("the path \"" + path + "\" is not absolute");
    return path;
  }

  [[nodiscard]] Words words_of(const Json& list) const {
    Words words;
    for (const Json& word : list.get_ref<const Json::array_t&>()) words.push_back(text_of(word));
    return words;
  }

  [[nodiscard]] RecordedStep step_of(const Json& item) const {
    const auto* const kind = std::ranges::find(kKindNames, text_of(item.at("kind")));
    if (kind == kKindNames.end()) refuse("a step is of no known kind");
    RecordedStep step{{.kind = static_cast<BuildStep::Kind>(kind - kKindNames.begin()),
                       .command = {path_of(item.at("directory")), words_of(item.at("arguments"))},
                       .output = path_of(item.at("output")),
                       .environment = words_of(item.at("environment")),
                       .build_file = text_of(item.at("build_file")),
                       .outer_command = words_of(item.at("outer_command")),
                       .overridden = words_of(item.at("overridden"))},
                      words_of(item.at("inputs")),
                      item.at("failed").get<bool>(),
                      static_cast<uint64_t>(whole_number(item.at("build"))),
                      whole_number(item.at("output_time")),
                      item.value("input_replaced", false)};
    if (step.command.words.empty()) refuse("a step has no command");
    return step;
  }

  std::string root_;
  std::string name_;
};

/// Where the folder is a whole path or starts one, also after an option such as -I or -rpath=.
void move_folder(std::string& text, const std::string& from, const std::string& to) {
  for (size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + 1)) {
    const size_t end = at + from.size();
    const size_t before = at == 0 ? std::string::npos : text.find_last_of("/=,: ", at - 1);
    if ((before != std::string::npos && text[before] == '/') ||
        (end < text.size() && !contains(std::string_view("/,: "), text[end])))
      continue;
    text.replace(at, from.size(), to);
    at += to.size() - 1;
  }
}

}  // namespace

int64_t time_of_change(const std::string& path) {
  struct stat facts{};
  if (stat(located(path).c_str(), &facts) != 0) return 0;
  return static_cast<int64_t>((static_cast<uint64_t>(facts.st_mtim.tv_sec) * std::nano::den) +
                              facts.st_mtim.tv_nsec);
}

void move_paths(RecordedStep& step, const std::string& from, const std::string& to) {
  if (from == to || from == "/") return;
  for (std::string* path : {&step.command.folder, &step.output, &step.build_file})
    move_folder(*path, from, to);
  for (Words* words : {&step.command.words, &step.outer_command, &step.inputs,
                       step.environment ? &*step.environment : nullptr}) {
    for (size_t i = 0; words != nullptr && i < words->size(); ++i) move_folder((*words)[i], from, to);
  }
}

BuildRecord parse_record(std::string_view text, const std::string& root) {
  return RecordParser(root).parse(text);
}

BuildRecord read_record(const std::string& root) {
  const std::string path = path_within(in_folder(root, kRecordFile), ".");
  BuildRecord record;
  within_memory(path, [&] { record = parse_record(read_file(path), real_path(root)); });
  return record;
}

void write_record(const std::string& root, const BuildRecord& record) {
  Words lines;
  for (const RecordedStep& step : record.steps) {
    lines.push_back(Json{{"kind", kKindNames.at(static_cast<size_t>(step.kind))},
                         {"directory", stored(step.command.folder)},
                         {"arguments", stored(step.command.words)},
                         {"output", stored(step.output)},
                         {"environment", stored(step.environment.value_or(Words{}))},
                         {"build_file", stored(step.build_file)},
                         {"outer_command", stored(step.outer_command)},
                         {"overridden", stored(step.overridden)},
                         {"inputs", stored(step.inputs)},
                         {"failed", step.has_failed},
                         {"build", step.build},
                         {"output_time", step.output_time},
                         {"input_replaced", step.is_input_replaced}}
                        .dump());
  }
  const std::string path = in_folder(root, kRecordFile);
  llvm::Error error = llvm::writeToOutput(path, [&](llvm::raw_ostream& out) {
    out << fmt::format("{{\"format\":{},\"root\":{},\"other_failure\":{},\"steps\":[\n{}\n]}}\n",
                       kRecordFormat, stored(root).dump(), record.has_other_failure, join(lines, ",\n"));
    out.flush();
    auto& file = static_cast<llvm::raw_fd_ostream&>(out);
    const std::error_code failure = file.error();
    file.clear_error();
    return llvm::errorCodeToError(failure);
  });
  if (error) throw InputError(kRecordFile, "cannot be written: " + llvm::toString(std::move(error)));
}

}  // namespace accdoctor
