#include "logs/log.h"

#include <llvm/ADT/SmallString.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Path.h>

#include "logs/message_table.h"
#include "logs/shell_line.h"
#include "logs/translations.h"
#include "support/scan.h"
#include "support/system.h"
#include "toolchains/arguments.h"
#include "toolchains/runtimes.h"

namespace accdoctor {
namespace {

using enum Complaint;

constexpr size_t kMostSymptoms = 50'000;
constexpr size_t kMostListed = 1000;
constexpr size_t kMostLinks = 4096;
// Of the lines of all symptoms, and again of all links.
constexpr size_t kMostBytesKept = size_t{16} << 20;
// More links than make -j has running at once.
constexpr size_t kMostCommands = 128;
constexpr size_t kMostWaiting = 8;
constexpr size_t kMostFiles = 4;
constexpr size_t kMostRemembered = 1000;
constexpr size_t kLongestRemembered = 1000;
constexpr size_t kLongestPrefix = 64;
// Other jobs' lines may come between those of one message.
constexpr size_t kLinesOfAMessage = 12;

/// A recipe may compile and link in one line.
bool has_link_beside_compile(std::string_view line) {
  size_t end = find_any(line, ';', '&');
  if (end == line.size()) return false;
  while (true) {
    const std::string_view part = line.substr(0, end);
    if (!has_part(part, " -c ") && has_part(part, " -o ") && !part.ends_with(" -c")) return true;
    if (end == line.size()) return false;
    line.remove_prefix(end + 1);
    end = find_any(line, ';', '&');
  }
}

bool may_be_link(std::string_view line) {
  const auto has = [&](std::string_view part) __attribute__((always_inline)) { return has_part(line, part); };
  // CMake and ninja announce each compilation so.
  if (has_part(line.substr(0, kLongestPrefix), "] Building ")) return false;
  if (has(" -c ")) return has("-dlink") || has_link_beside_compile(line);
  // French puts a space before a colon.
  if (has(".o : ")) return false;
  return has(" -o ") || has(".o ") || has(" -l") || line.ends_with(".o") || line.ends_with(".o)");
}

/// Drops the time stamps and numbers that a CI service or a launcher puts before each line.
llvm::StringRef without_stamps(llvm::StringRef line) {
  while (true) {
    const auto [word, rest] = line.split(' ');
    if (word.find_first_not_of("0123456789:.,+-TZ[]#") != llvm::StringRef::npos ||
        word.find_first_of(":.#") == llvm::StringRef::npos || none_of(word, llvm::isDigit))
      return line;
    line = rest;
  }
}

/// flux for src/flux.cpp, flux.cpp.o and libx.a(flux.o).
std::string unit_name(llvm::StringRef file) {
  return llvm::sys::path::filename(file.substr(file.find('(') + 1)).split('.').first.str();
}

std::string subject_of(const Words& command) {
  const std::string output = named_output(command);
  const auto file = find_if(command, [&](const std::string& word) {
    return word != output && (is_source_name(word) || matches("[!-]*.o [!-]*.so [!-]*.so.[0-9]*", word) ||
                              (word.starts_with("./") && !matches("*.py *.sh */configure", word)));
  });
  return file == command.end() ? "" : *file;
}

}  // namespace

std::vector<const LoggedLink*> Log::links_naming(const Symptom& symptom) const {
  constexpr size_t kMost = 4;
  const std::string file = symptom.files.empty()
                               ? ""
                               : file_name(symptom.files.front().substr(0, symptom.files.front().find('(')));
  const std::string option = "-l" + (file.empty() ? symptom.name : std::string(library_stem(file)));
  const auto names_it = [&](const ShellWord& word) {
    if (!word.pattern.empty() && !file.empty() && matches(file_name(word.pattern), file)) return true;
    return word.text == option || (!file.empty() && (word.text == file || word.text.ends_with("/" + file)));
  };
  std::vector<const LoggedLink*> found;
  for (const LoggedLink& link : std::views::reverse(links)) {
    if (link.line < symptom.line && any_of(link.written.words, names_it)) found.push_back(&link);
    if (found.size() == kMost) break;
  }
  return found;
}

LogReader::LogReader(std::string name) : log_{.name = std::move(name)} {
  for (const std::string& cue : message_cues()) filter_.add(cue);
  for (const std::string& cue : listed_cues()) filter_.add(cue);
  for (const std::string& cue : gpu_number_cues()) filter_.add(cue);
  for (const std::string& cue : gpu_error_cues()) filter_.add(cue);
  for (const std::string& cue : translation_cues()) filter_.add(cue);
  for (const char* cue : {" returned error ", "Current file:", "cmake --build ", "make -C ", "ninja -C "})
    filter_.add(cue);
}

void LogReader::read(std::string_view line, size_t number) {
  if (log_.is_cut) return;
  number_ = number;
  surroundings_.see(line, number);
  std::string uncoloured;
  if (line.find('\x1b') != std::string_view::npos) line = uncoloured = without_terminal_codes(line);
  const bool is_open = number <= open_until_;
  if (!is_open && !filter_.may_match(line)) {
    read_command(line);
    return;
  }
  const std::string plain = plain_line(line);
  read_command(plain);
  // Ranks and retries repeat their lines, but for the label. A listed message keeps its label.
  const llvm::StringRef said = without_stamps(llvm::StringRef(plain).ltrim(' '));
  auto& recent = recent_.at(said.size() == plain.size() ? 0 : 1);
  if (const auto known = recent.find(said);
      known != recent.end() && (known->second.row == nullptr || listed_.size() == kMostListed)) {
    take(known->second);
    return;
  }
  const std::string text = message_form(plain);
  const bool has_cue = filter_.matches(text);
  if (!is_open && !has_cue) return;
  LineReading reading = reading_of(text);
  take(reading);
  if (recent.size() == kMostRemembered) recent.clear();
  if (has_cue && plain.size() <= kLongestRemembered) recent.try_emplace(said, std::move(reading));
}

void LogReader::read_command(std::string_view line) {
  if (const size_t prompt = line.substr(0, kLongestPrefix).find("$ "); prompt != std::string_view::npos) {
    end_step();
    subject_ = subject_of(shell_split(plain_line(line.substr(prompt + 2))));
  }
  if (!continued_.empty() && number_ > continued_at_ + 1) end_continued();
  // Two backslashes are one that is quoted.
  const bool goes_on =
      line.ends_with('\\') && (line.size() - llvm::StringRef(line).rtrim('\\').size()) % 2 == 1;
  if (!goes_on && continued_.empty()) {
    keep_command(line, number_);
    return;
  }
  continued_ += without_stamps(plain_line(line.substr(0, line.size() - (goes_on ? 1 : 0))));
  continued_at_ = number_;
  if (continued_.size() > LineSplitter::kLongestLine) continued_.clear();
  if (!goes_on) end_continued();
}

void LogReader::end_continued() { keep_command(std::exchange(continued_, {}), continued_at_); }

void LogReader::keep_command(std::string_view text, size_t number) {
  if (!may_be_link(text)) return;
  commands_.push_back({std::string(text), number, jobs_.folders()});
  command_bytes_ += text.size();
  while (commands_.size() > kMostCommands || command_bytes_ > 2 * LineSplitter::kLongestLine) {
    command_bytes_ -= commands_.front().text.size();
    commands_.pop_front();
  }
}

void LogReader::take(const LineReading& line) {
  if (line.is_excused) return;
  add_listed(line);
  for (const LineReading::Part& part : line.parts) take(part, line.text);
  if (!line.parts.empty()) return;
  if (!line.build_folder.empty()) jobs_.take({.kind = entering, .name = line.build_folder}, number_);
  if (has_part(line.text, ">>>")) add_to_last(line.text, line.text);
  take_gpu_error(line);
}

void LogReader::take(const LineReading::Part& part, const std::string& text) {
  const Message& message = part.message;
  switch (message.kind) {
    case entering:
    case leaving:
      jobs_.take(message, number_);
      return;
    case in_function:
      if (!part.symptom) return;
      context_.error = {};
      context_.other.clear();
      context_.files = part.symptom->files;
      context_.function = part.symptom->function;
      if (waiting_.size() == kMostWaiting) waiting_.erase(waiting_.begin());
      waiting_.push_back({context_.files, context_.function, number_});
      return;
    case compiled_for:
      context_.other = message.name;
      open_until_ = number_ + kLinesOfAMessage;
      return;
    case further_file:
      add_to_last(message.before, text);
      return;
    case step_failed:
    case target_failed:
    case edge_failed:
      if (log_.failures.size() < kMostSymptoms && symptom_bytes_ <= kMostBytesKept) {
        place(log_.failures.emplace_back(
            Symptom{.kind = message.kind, .name = message.name, .other = message.other}));
        jobs_.take(message, number_);
      }
      end_step();
      return;
    default:
      find_caller(message);
      if (part.symptom) add(*part.symptom, part.is_user_unnamed);
  }
}

void LogReader::find_caller(const Message& message) {
  std::erase_if(waiting_, [&](const Caller& one) { return one.line + kLinesOfAMessage < number_; });
  if (waiting_.empty() || (message.kind != undefined && message.kind != duplicate)) return;
  auto own = waiting_.end() - 1;
  if (waiting_.size() > 1) {
    Symptom place;
    read_source_place(message.before, place);
    own = std::find_if(waiting_.begin(), own, [&](const Caller& one) {
      return !one.files.empty() && unit_name(one.files.back()) == unit_name(place.source);
    });
  }
  context_.files = std::move(own->files);
  context_.function = std::move(own->function);
  waiting_.erase(own);
}

void LogReader::add_to_last(const std::string& text, std::string_view line) {
  if (number_ > open_until_ || log_.symptoms.empty()) return;
  open_until_ = number_ + kLinesOfAMessage;
  Symptom& last = log_.symptoms.back();
  if (last.files.size() >= kMostFiles) return;
  // lld names the definition, which may be in a library, before the object that is at fault.
  if (last.kind == not_pic && text.find("defined in") != std::string::npos) return;
  if (last.files.empty()) {
    read_source_place(text, last);
    if (const llvm::StringRef function = llvm::StringRef(text).split(":(").second.split(" in archive ").first;
        function.ends_with(")") && !function.starts_with("."))
      last.function = function.drop_back();
  }
  Symptom more{.files = binaries_in(text)};
  complete_paths(more, line);
  append_unique(last.files, more.files);
  if (last.files.size() > kMostFiles) last.files.resize(kMostFiles);
}

void LogReader::take_gpu_error(const LineReading& reading) {
  const llvm::StringRef line = reading.text;
  if (line.contains("Current file: ") || (number_ <= open_until_ && !context_.error.place.empty())) {
    read_error_place(line, context_.error);
    if (line.contains("Current file: ")) open_until_ = number_ + kLinesOfAMessage;
  }
  if (const std::optional<GpuError>& error = reading.gpu_error) {
    Symptom symptom{.kind = gpu_error, .name = error->describe(), .other = context_.other, .error = *error};
    if (line.contains("Rebuild ")) {
      symptom.function = line.split("-gpu=").second.split(' ').first;
      symptom.error.place = context_.error.place;
      symptom.error.kernel = context_.error.kernel;
    }
    context_ = {};
    add(symptom, false);
  } else if (number_ <= open_until_) {
    // The ranks' lines are interleaved, so the error need not be the last symptom that is new.
    if (!log_.symptoms.empty() && log_.symptoms.back().kind == gpu_error)
      read_error_place(line, log_.symptoms.back().error);
  }
}

void LogReader::add_listed(const LineReading& line) {
  const std::string_view text = line.listed_text();
  if (line.row == nullptr || listed_.size() == kMostListed || !listed_.emplace(text).second) return;
  place(log_.symptoms.emplace_back(
      Symptom{.kind = listed, .name = std::string(text), .other = std::string(line.row->rule)}));
  read_source_place(text, log_.symptoms.back());
}

void LogReader::add(const Symptom& symptom, bool is_callers) {
  // The log ends, or was cut, after the quote.
  if (symptom.kind == undefined && symptom.name.empty()) return;
  open_until_ = number_ + kLinesOfAMessage;
  log_.is_cut |= log_.symptoms.size() >= kMostSymptoms || symptom_bytes_ > kMostBytesKept;
  // Where its file is still to come, it is not yet known to be a repetition.
  const std::span callers = std::span(context_.files).first(is_callers ? context_.files.size() : 0);
  const bool is_whole = !callers.empty() || !symptom.files.empty() || symptom.kind == gpu_error ||
                        symptom.kind == no_library_at_load;
  llvm::SmallString<256> key{llvm::itostr(static_cast<int>(symptom.kind)), "\n", symptom.name, "\n",
                             symptom.kind == gpu_error ? symptom.function : llvm::utostr(step_)};
  for (const std::string& file : llvm::concat<const std::string>(callers, symptom.files))
    key.append({"\n", file});
  if (log_.is_cut || (is_whole && !seen_.insert(key).second)) return;
  Symptom& added = log_.symptoms.emplace_back(symptom);
  added.files.insert(added.files.begin(), callers.begin(), callers.end());
  if (is_callers) added.function = context_.function;
  place(added);
}

void LogReader::place(Symptom& symptom) {
  surroundings_.keep_around(number_);
  symptom.line = number_;
  symptom.step = step_;
  symptom.subject = subject_;
  symptom.folders = jobs_.folders();
  symptom_bytes_ += symptom.name.size() + symptom.other.size() + symptom.function.size() + subject_.size() +
                    join(symptom.files, "").size() + join(symptom.folders, "").size();
  for (const ShownLine& shown : commands_) {
    if (log_.links.size() >= kMostLinks || link_bytes_ > kMostBytesKept) break;
    for (ShellCommand& link : shell_links(without_stamps(plain_line(shown.text)))) {
      if (log_.links.size() >= kMostLinks) break;
      PlacedCommand command{link.folder.text, link.texts()};
      for (const std::string& word : command.words) link_bytes_ += word.size() + 1;
      log_.links.push_back({std::move(command), shown.number, shown.folders, std::move(link)});
    }
    link_bytes_ += shown.text.size();
  }
  commands_.clear();
  command_bytes_ = 0;
}

void LogReader::end_step() {
  ++step_;
  subject_.clear();
  context_ = {};
}

Log LogReader::finish() && {
  log_.failed_targets = std::move(jobs_).failed_targets();
  log_.passages = std::move(surroundings_).finish();
  return std::move(log_);
}

}  // namespace accdoctor
