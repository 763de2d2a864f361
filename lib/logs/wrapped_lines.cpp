#include "logs/wrapped_lines.h"

#include <llvm/ADT/StringExtras.h>

#include "abi/identifiers.h"
#include "abi/symbol_name.h"
#include "logs/log_symptom.h"
#include "logs/message_table.h"
#include "toolchains/driver.h"

namespace accdoctor {
namespace {

using llvm::StringRef;

constexpr size_t kNarrowest = 40;
constexpr size_t kNarrowestMail = 64;
constexpr size_t kTerminal = 80;
constexpr size_t kWidest = 400;
// No cue is longer.
constexpr size_t kNearBreak = 96;
constexpr size_t kLongestJoined = size_t{1} << 18;

size_t columns_of(StringRef line) {
  return std::ranges::count_if(line, [](char c) { return (c & 0xc0) != 0x80; });
}

StringRef word_at_start(StringRef line) { return line.ltrim().split(' ').first; }
StringRef word_at_end(StringRef line) { return line.substr(line.rfind(' ') + 1); }

/// One digit is as good as another.
size_t shared_start(StringRef one, StringRef other) {
  const auto is_alike = [](char a, char b) { return a == b || (llvm::isDigit(a) && llvm::isDigit(b)); };
  return std::ranges::mismatch(one, other, is_alike).in1 - one.begin();
}

std::string margin_of(const Words& lines) {
  std::optional<StringRef> margin;
  for (const StringRef line : lines) {
    if (line.ltrim("> ").empty()) continue;
    margin = margin ? margin->take_front(shared_start(*margin, line))
                    : line.take_front(line.find_first_not_of(" >|#[]:.+-TZ0123456789"));
  }
  return margin ? margin->take_front(margin->rfind(' ') + 1).str() : "";
}

StringRef after_margin(StringRef line, StringRef margin) { return line.substr(shared_start(margin, line)); }

/// As the tools of a build start their lines, and no wrapped line does but by a rare chance.
bool surely_starts_line(StringRef next, StringRef before) {
  constexpr size_t kSameHead = 8;
  next = next.ltrim();
  return next.empty() || shared_start(before.ltrim(), next) >= kSameHead ||
         matches(
             "collect2:* make:* make[[]* gmake:* gmake[[]* ninja:* FAILED: /usr/bin/ld:* /usr/bin/ld.*: $ "
             ">>> nvlink ptxas [[] [[][0-9]*[%/:]* NVFORTRAN-* NVC++-* PGF90-* Traceback [A-Z]*Error:",
             word_at_start(next));
}

bool may_start_line(StringRef next) {
  const StringRef word = word_at_start(next);
  return matches("[A-Z#[]* *: *:(* *:[0-9]*:* -- cd ./*", word) || identify_driver(word.str()).has_value();
}

bool looks_ended(StringRef line, StringRef next) {
  return (matches("*' *':", line) && may_start_line(next)) ||
         (llvm::isAlnum(line.back()) && next.starts_with("./"));
}

/// A mailer leaves a long word whole, so a line of one word counts only if it looks cut like the others.
size_t width_of(const Words& lines) {
  constexpr size_t kUsualWord = 8;
  size_t of_words = 0;
  std::map<size_t, size_t> counts;
  for (const StringRef line : lines) {
    if (line.trim().contains(' ')) of_words = std::max(of_words, columns_of(line));
    if (!matches("*: *' *) *,", line.rtrim())) ++counts[columns_of(line)];
  }
  if (counts.empty()) return of_words;
  const auto [longest, count] = *counts.rbegin();
  return count > 1 || longest <= of_words + kUsualWord ? std::max(longest, of_words) : of_words;
}

/// For a line in message_form, where a quote that opens follows a space.
bool ends_within_marks(StringRef line) {
  const size_t quote = line.rfind('\'');
  return (quote != StringRef::npos && quote != 0 && line[quote - 1] == ' ') ||
         line.count('(') > line.count(')');
}

bool ends_within_mangled_name(StringRef line, StringRef next) {
  const StringRef word = word_at_end(line);
  return word.starts_with("_Z") && all_of(word, is_word_character) && matches("[A-Za-z0-9_]*", next) &&
         demangle(word) == word;
}

/// A message follows the file that it is about.
bool is_place_of_message(StringRef line, StringRef next) {
  if (!matches("*[!']:", line)) return false;
  if (matches("*:[0-9]*:", line) && !line.contains(' ')) return true;
  const std::optional<Message> message = read_message(next);
  return message && message->before.empty();
}

bool names_something(const std::string& line) {
  const std::optional<Symptom> symptom = symptom_in(line);
  return symptom && (!symptom->name.empty() || !symptom->source.empty());
}

/// Of the lines that leave no room for what follows them.
struct Signs {
  size_t broken = 0;
  size_t whole = 0;
  bool has_sure_one = false;

  void add(bool looks_broken, bool is_sure) {
    ++(looks_broken ? broken : whole);
    has_sure_one |= looks_broken && is_sure;
  }

  /// Among many lines, a few look broken by chance.
  [[nodiscard]] bool suffice(size_t lines) const {
    return broken >= std::max<size_t>(has_sure_one ? 1 : 2, lines / 100) && broken >= whole / 2;
  }
};

}  // namespace

LineJoiner::LineJoiner(const std::vector<NumberedLine>& sample, const CueFilter& cues,
                       LineSplitter::Take take)
    : cues_(cues), take_(std::move(take)) {
  Words lines;
  for (const NumberedLine& line : sample) lines.push_back(plain_line(line.text));
  margin_ = margin_of(lines);
  for (std::string& line : lines) line = after_margin(line, margin_).str();
  width_ = width_of(lines);
  const auto full_lines = std::ranges::count_if(lines, [&](StringRef line) { return is_full(line); });
  // The widest line is full in any case, and below a terminal's width a mailer is the likelier cause.
  const bool may_be_mail = width_ >= kNarrowestMail && width_ + margin_.size() < kTerminal && full_lines == 1;
  Signs at_column;
  Signs at_words;
  for (size_t i = 1; i < lines.size(); ++i) {
    const StringRef line = lines[i - 1];
    const StringRef next = lines[i];
    const bool may_go_on = !line.empty() && !surely_starts_line(next, line) && !are_two_messages(line, next);
    const Break found = may_go_on ? break_between(line, next) : Break::none;
    const bool is_broken = found != Break::none;
    has_broken_message_ |= is_broken;
    if (is_full(line) && (found == Break::in_word || !may_be_mail)) {
      at_column.add(is_broken || (may_go_on && !looks_ended(line, next)),
                    is_broken || width_ + margin_.size() == kTerminal);
    } else if ((may_be_mail || columns_of(line) + 1 != width_) &&
               columns_of(line) + 1 + word_at_start(next).size() > width_) {
      const bool looks_broken =
          may_go_on && (line.ends_with(" ") || (!may_start_line(next) && !next.starts_with(" ")));
      at_words.add(is_broken || looks_broken,
                   is_broken || (may_be_mail && !matches("*[.!')]", line) && cues_.may_match(line)));
    }
  }
  if (width_ < kNarrowest || width_ > kWidest) return;
  if (at_column.suffice(lines.size())) wrapping_ = Wrapping::at_column;
  // At words, few lines are full.
  if (at_words.suffice(lines.size()) && at_words.broken * 8 >= at_column.broken)
    wrapping_ = Wrapping::at_words;
}

bool LineJoiner::are_two_messages(StringRef line, StringRef next) const {
  return cues_.may_match(line) && cues_.may_match(next) && names_something(line.str()) &&
         names_something(next.str());
}

// Some tools count bytes.
bool LineJoiner::is_full(StringRef line) const { return line.size() == width_ || columns_of(line) == width_; }

LineJoiner::Break LineJoiner::break_in_row(const std::string& first, const std::string& second) {
  if (row_with_form_of(first) != nullptr || row_with_form_of(second) != nullptr) return Break::none;
  const bool as_word = row_with_form_of(first + second) != nullptr;
  if (row_with_form_of(first + " " + second) != nullptr) return as_word ? Break::either : Break::at_space;
  return as_word ? Break::in_word : Break::none;
}

LineJoiner::Break LineJoiner::break_between(StringRef line, StringRef next) const {
  const std::string tail = message_form(line.take_back(kNearBreak));
  const std::string head = message_form(next.take_front(kNearBreak));
  if (cues_.matches_across(tail + head, tail.size())) return Break::in_word;
  // A cue may start with the space itself.
  if (cues_.matches_across(tail + " " + head, tail.size() + (may_start_line(next) ? 0 : 1)))
    return Break::at_space;
  if (cues_.matches(head) && is_place_of_message(tail, head)) return Break::at_space;
  if (cues_.may_match(line) || cues_.may_match(next)) {
    if (const Break found = break_in_row(message_form(line), message_form(next)); found != Break::none)
      return found;
  }
  if (!cues_.may_match(line)) return Break::none;
  if (ends_within_mangled_name(line, next)) return Break::in_word;
  const std::string whole = message_form(line);
  if (ends_within_marks(whole) && cues_.matches(whole)) return Break::either;
  // The message goes on beyond its cue.
  if (names_something(whole) || names_something(next.str()) || read_message(head)) return Break::none;
  const bool as_word = names_something(whole + next.str());
  if (!names_something(whole + " " + next.str())) return as_word ? Break::in_word : Break::none;
  return as_word && !whole.ends_with(':') ? Break::either : Break::at_space;
}

std::optional<std::string_view> LineJoiner::glue_before(StringRef next) const {
  const StringRef last = last_;
  const StringRef line = joined_.text;
  if (last.empty() || line.size() > kLongestJoined || surely_starts_line(next, after_margin(line, margin_)))
    return std::nullopt;
  const Break found = break_between(line.take_back(kWidest * 4), next);
  const bool is_closed = found == Break::none && looks_ended(last, next);
  if (wrapping_ == Wrapping::at_column && is_full(last) && !is_closed)
    return found == Break::at_space ? " " : "";

  const bool is_split_word =
      matches("[`']", word_at_end(last)) || matches("*[a-z0-9]-", last) ||
      (is_full(last) && word_at_end(last).size() + word_at_start(next).size() > width_);
  const std::string_view glue =
      found == Break::in_word || (is_split_word && found != Break::at_space) ? "" : " ";
  if (found != Break::none) return glue;
  // At a column, only a space at the line's end may have been lost.
  const size_t lacking = wrapping_ == Wrapping::at_words ? word_at_start(next).size() : 1;
  if (wrapping_ == Wrapping::none || is_closed || columns_of(last) + 1 + lacking <= width_)
    return std::nullopt;
  const bool goes_on = glue.empty() || last.ends_with(":") || last.ends_with(" ") || !may_start_line(next) ||
                       matches("a at by from in of symbol the to", word_at_end(last));
  return goes_on ? std::optional(glue) : std::nullopt;
}

void LineJoiner::feed(std::string_view line, size_t number) {
  const std::string plain = plain_line(line);
  const StringRef next = after_margin(plain, margin_);
  if (columns_of(next) > width_ && next.trim().contains(' ')) wrapping_ = Wrapping::none;
  if (const std::optional<std::string_view> glue = glue_before(next)) {
    joined_.text += *glue;
    joined_.text += next;
  } else {
    finish();
    joined_ = {plain, number};
  }
  last_ = next;
}

void LineJoiner::finish() {
  if (!joined_.text.empty()) take_(joined_.text, joined_.number);
  joined_.text.clear();
}

}  // namespace accdoctor
