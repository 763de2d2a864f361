#include "logs/log_text.h"

#include <cstring>

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/ConvertUTF.h>

#include "support/text.h"

namespace accdoctor {
namespace {

uint32_t piece_at(std::string_view text, size_t at) {
  uint32_t piece = 0;
  std::memcpy(&piece, &text[at], sizeof piece);
  return piece;
}

/// Spaces and quotes may differ.
bool starts_with_letters_of(llvm::StringRef line, std::string_view cue) {
  for (const char letter : llvm::make_filter_range(cue, llvm::isAlnum)) {
    line = line.drop_until(llvm::isAlnum);
    if (!line.starts_with(letter)) return false;
    line = line.drop_front();
  }
  return true;
}

/// GCC's warnings have these, and no cue has a quote at its start.
bool is_ascii_but_for_quotes(llvm::StringRef line) {
  while (true) {
    line = line.drop_front(find_if(line, [](char c) { return !llvm::isASCII(c); }) - line.begin());
    if (!line.consume_front("\u2018") && !line.consume_front("\u2019")) return line.empty();
  }
}

size_t slot_of(uint32_t piece) { return (piece * 2654435761U) >> 16U; }

}  // namespace

void LineSplitter::feed(std::string_view bytes) {
  const bool has_returns = bytes.find('\r') != std::string_view::npos;
  for (size_t end = bytes.find('\n'); end != std::string_view::npos; end = bytes.find('\n')) {
    take(has_returns ? take_overwritten(bytes.substr(0, end)) : bytes.substr(0, end));
    ++number_;
    bytes.remove_prefix(end + 1);
  }
  hold(take_overwritten(bytes));
}

std::string_view LineSplitter::take_overwritten(std::string_view bytes) {
  for (size_t end = bytes.find('\r'); end != std::string_view::npos; end = bytes.find('\r')) {
    take(bytes.substr(0, end));
    bytes.remove_prefix(end + 1);
  }
  return bytes;
}

void LineSplitter::hold(std::string_view part) {
  const size_t room = kLongestLine - started_.size();
  if (part.size() > room && overlong_ == 0) overlong_ = number_;
  started_ += part.substr(0, room);
}

void LineSplitter::take(std::string_view end) {
  if (!started_.empty()) {
    hold(end);
    end = started_;
  }
  if (!end.empty()) take_(end, number_);
  started_.clear();
}

// Wherever 7 characters stand in a line, one of their four pieces starts at a multiple of 4.
void CueFilter::add(std::string_view cue) {
  for (size_t at = 0; at < 4; ++at) {
    slots_.set(slot_of(piece_at(cue, at)));
    pieces_.emplace(piece_at(cue, at), Piece{std::string(cue), at});
  }
}

bool CueFilter::has_cue(std::string_view line, size_t length, uint32_t& bits) const {
  uint32_t seen = 0;
  for (size_t at = 0; at + 4 <= line.size(); at += 4) {
    const uint32_t piece = piece_at(line, at);
    seen |= piece;
    if (!slots_[slot_of(piece)]) continue;
    for (auto [entry, end] = pieces_.equal_range(piece); entry != end; ++entry) {
      const auto& [cue, offset] = entry->second;
      if (offset <= at && line.substr(at - offset).starts_with(std::string_view(cue).substr(0, length)) &&
          starts_with_letters_of(line.substr(at - offset), cue))
        return true;
    }
  }
  bits = seen;
  return false;
}

bool CueFilter::may_match(std::string_view line) const {
  uint32_t bits = 0;
  return has_cue(line, kShortestCue, bits) || ((bits & 0x80808080U) != 0 && !is_ascii_but_for_quotes(line));
}

bool CueFilter::matches(std::string_view line) const {
  uint32_t bits = 0;
  return has_cue(line, std::string_view::npos, bits);
}

std::string plain_line(std::string_view line) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 5> kStraight{
      {{"\u2018", "'"}, {"\u2019", "'"}, {"\u201c", "\""}, {"\u201d", "\""}, {"\u200b", ""}}};
  std::string plain = without_terminal_codes(line);
  for (const auto& [curled, straight] : kStraight) {
    if (plain.find(curled) != std::string::npos) plain = replaced(plain, curled, straight);
  }
  // Open MPI glues a rank's label to the line.
  if (const size_t label = plain.starts_with('[') ? plain.find(">:") : std::string::npos;
      label != std::string::npos && matches("[[]*]<std???", plain.substr(0, label)))
    plain.erase(0, label + 2);
  return plain;
}

std::string message_form(std::string_view plain) {
  std::string message(plain.size(), ' ');
  char* end = message.data();
  char last = ' ';
  for (size_t at = 0; at < plain.size();) {
    const char first = plain[at];
    if (!llvm::isASCII(first)) {
      const auto* start = reinterpret_cast<const llvm::UTF8*>(&plain[at]);
      const size_t length = llvm::getUTF8SequenceSize(start, start + (plain.size() - at));
      end = std::copy_n(&plain[at], length, end);
      if (length != 0) last = first;
      at += std::max<size_t>(length, 1);
      continue;
    }
    ++at;
    if (first > ' ' || (first != '\0' && !llvm::isSpace(first))) {
      *end++ = last = first == '`' ? '\'' : first;
    } else if (first != '\0' && last != ' ') {
      *end++ = last = ' ';
    }
  }
  message.resize(end - message.data());
  if (message.ends_with(' ')) message.pop_back();
  return message;
}

}  // namespace accdoctor
