#include "logs/saved_log.h"

#include <llvm/ADT/ArrayRef.h>
#include <llvm/Support/ConvertUTF.h>

#include "logs/escapes.h"
#include "support/error.h"
#include "support/reading.h"

namespace accdoctor {
namespace {

using namespace std::string_view_literals;

constexpr size_t kSampleBytes = size_t{128} << 10;
constexpr size_t kLargestUtf16 = size_t{256} << 20;

struct OtherFormat {
  std::string_view start;
  const char* refusal;
};

// A program holds the texts of the messages that it could print.
constexpr std::array kOtherFormats{
    OtherFormat{"\177ELF", "a binary, not a log; give it without --log"},
    OtherFormat{"!<arch>", "a binary, not a log; give it without --log"},
    OtherFormat{"\x28\xb5\x2f\xfd", "compressed with zstd; pipe it in through zstdcat"},
    OtherFormat{"\3757zXZ", "compressed with xz; pipe it in through xzcat"},
    OtherFormat{"BZh91AY", "compressed with bzip2; pipe it in through bzcat"},
    OtherFormat{"PK\3\4", "a ZIP archive; pipe it in through unzip -p"},
    OtherFormat{"\xff\xfe\0\0"sv, "in UTF-32; pipe it in through iconv -f UTF-32"},
};

}  // namespace

SavedLogReader::SavedLogReader(std::string name)
    : name_(name),
      reader_(std::move(name)),
      saved_lines_([this](std::string_view line, size_t number) { take_saved(line, number); }),
      recorded_lines_([this](std::string_view line, size_t) { take(line, record_); }) {}

void SavedLogReader::feed(std::string_view bytes) {
  saved_lines_.feed(bytes);
  if (const size_t line = saved_lines_.overlong())
    throw InputError(name_, "line " + std::to_string(line) + " is longer than the limit of 8 MiB");
}

void SavedLogReader::take_saved(std::string_view line, size_t number) {
  if (line.starts_with("{\"")) {
    if (const std::optional<std::string> text = text_of_record(line)) {
      record_ = number;
      recorded_lines_.feed(*text);
      return;
    }
  }
  take(line, number);
}

void SavedLogReader::take(std::string_view line, size_t number) {
  if (is_plain_) {
    reader_.read(line, number);
  } else if (!joiner_) {
    sample_.push_back({std::string(line), number});
    sample_bytes_ += line.size();
    if (sample_bytes_ >= kSampleBytes) end_sample();
  } else {
    decode(line, number, [&](std::string_view text, size_t at) { pass_on(text, at, joiner_->is_wrapped()); });
  }
}

void SavedLogReader::end_sample() {
  const std::vector<NumberedLine> saved = std::exchange(sample_, {});
  is_html_ = any_of(saved, [](const NumberedLine& line) { return has_html(line.text); });
  is_quoted_printable_ =
      any_of(saved, [](const NumberedLine& line) { return has_mail_escape(line.text); }) &&
      all_of(saved, [](const NumberedLine& line) { return may_be_quoted_printable(line.text); });
  std::vector<NumberedLine> decoded;
  for (const auto& [line, number] : saved)
    decode(line, number,
           [&](std::string_view text, size_t at) { decoded.push_back({std::string(text), at}); });
  joiner_ = std::make_unique<LineJoiner>(
      decoded, reader_.cues(), [this](std::string_view line, size_t number) { reader_.read(line, number); });
  const bool joins = joiner_->is_wrapped() || joiner_->has_broken_message();
  for (const auto& [line, number] : decoded) pass_on(line, number, joins);
}

void SavedLogReader::pass_on(std::string_view line, size_t number, bool joins) {
  if (joins) {
    joiner_->feed(line, number);
    return;
  }
  joiner_->finish();
  reader_.read(line, number);
  is_plain_ = !is_html_ && !is_quoted_printable_;
}

void SavedLogReader::decode(std::string_view line, size_t number, const LineSplitter::Take& next) {
  std::string text(line);
  if (is_quoted_printable_) {
    const bool goes_on = line.ends_with('=') && before_soft_break_.size() < LineSplitter::kLongestLine;
    before_soft_break_ += without_mail_escapes(line.substr(0, line.size() - (goes_on ? 1 : 0)));
    if (goes_on) return;
    text = std::exchange(before_soft_break_, {});
  }
  const Words parts = split(is_html_ ? without_html(text) : text, '\n');
  for (size_t i = 0; i < parts.size(); ++i) next(parts[i], number + (breaks_ += i == 0 ? 0 : 1));
}

Log SavedLogReader::finish() && {
  saved_lines_.finish();
  recorded_lines_.finish();
  if (!joiner_) end_sample();
  joiner_->finish();
  return std::move(reader_).finish();
}

Log read_log(const std::string& path) {
  const std::string name = path == "-" ? "standard input" : path;
  SavedLogReader reader(name);
  bool is_first = true;
  std::optional<std::string> wide;
  unpack_in_pieces(path, [&](std::string_view bytes) {
    if (std::exchange(is_first, false)) {
      for (const OtherFormat& format : kOtherFormats) {
        if (bytes.starts_with(format.start)) throw InputError(name, format.refusal);
      }
      if (llvm::hasUTF16ByteOrderMark({bytes.data(), bytes.size()})) wide.emplace();
    }
    if (!wide) {
      reader.feed(bytes);
      return;
    }
    *wide += bytes;
    if (wide->size() > kLargestUtf16) {
      throw InputError(name,
                       "larger than the limit of 256 MiB for UTF-16; pipe it in through iconv -f UTF-16");
    }
  });
  if (wide) {
    std::string text;
    if (!llvm::convertUTF16ToUTF8String(llvm::ArrayRef(wide->data(), wide->size()), text))
      throw InputError(name, "starts as UTF-16 does, but is damaged or goes on in another encoding");
    reader.feed(text);
  }
  return std::move(reader).finish();
}

}  // namespace accdoctor
