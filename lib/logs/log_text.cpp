#include "logs/log_text.h"

#include <cstring>

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/ConvertUTF.h>

#include "support/scan.h"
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
  const auto is_letter = [](char c) {
    return static_cast<unsigned>((c | ' ') - 'a') < 26 || static_cast<unsigned>(c - '0') < 10;
  };
  const char* next = line.begin();
  for (const char letter : cue) {
    if (!is_letter(letter)) continue;
    next = std::find_if(next, line.end(), is_letter);
    if (next == line.end() || *next != letter) return false;
    ++next;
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

size_t slot_of(uint32_t piece) { return (piece * 2654435761U) >> 13U; }

bool is_printable(Block block) { return first_marked(block < static_cast<signed char>(' ')) == sizeof block; }

}  // namespace

void LineSplitter::feed_text_of(std::string_view bytes) {
  // Short lines may go on with a message.
  constexpr size_t kFollowing = 256;
  if (bytes.find('\0') == std::string_view::npos) {
    feed(bytes);
    return;
  }
  const auto end_of_line = [&](size_t at) { return std::min(bytes.find('\n', at), bytes.size() - 1) + 1; };
  size_t fed = end_of_line(0);
  feed(bytes.substr(0, fed));
  const auto feed_lines = [&](size_t from, size_t to) {
    const size_t start = from < fed ? fed : std::max(fed, bytes.rfind('\n', from) + 1);
    if (to >= fed) fed = end_of_line(to);
    feed(bytes.substr(start, fed - start));
  };
  for (size_t at = 0; at + sizeof(Block) <= bytes.size(); at += sizeof(Block)) {
    if (is_printable(block_at(&bytes[at]))) feed_lines(at, at + kFollowing);
  }
  feed_lines(bytes.size(), bytes.size());
}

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

CueFilter::CueFilter(const Words& cues) {
  for (const std::string& cue : cues) add(cue);
}

// Wherever 7 characters stand in a line, one of their four pieces starts at a multiple of 4.
void CueFilter::add(std::string_view cue) {
  for (size_t at = 0; at < 4; ++at) {
    slots_.set(slot_of(piece_at(cue, at)));
    pieces_[piece_at(cue, at)].push_back({std::string(cue), at, count_});
  }
  ++count_;
}

template <class Fits>
bool CueFilter::has_cue(std::string_view line, uint32_t& bits, const Fits& fits) const {
  uint32_t seen = 0;
  for (size_t at = 0; at + 4 <= line.size(); at += 4) {
    const uint32_t piece = piece_at(line, at);
    seen |= piece;
    if (!slots_[slot_of(piece)]) continue;
    const auto known = pieces_.find(piece);
    if (known == pieces_.end()) continue;
    for (const Piece& one : known->second) {
      if (one.offset <= at && fits(std::string_view(one.cue), at - one.offset, one.place)) return true;
    }
  }
  bits = seen;
  return false;
}

bool CueFilter::may_match(std::string_view line) const {
  uint32_t bits = 0;
  const auto fits = [&](std::string_view cue, size_t at, size_t) {
    return line.substr(at).starts_with(cue.substr(0, kShortestCue)) &&
           starts_with_letters_of(line.substr(at), cue);
  };
  return has_cue(line, bits, fits) || ((bits & 0x80808080U) != 0 && !is_ascii_but_for_quotes(line));
}

bool CueFilter::matches(std::string_view line) const {
  uint32_t bits = 0;
  return has_cue(line, bits,
                 [&](std::string_view cue, size_t at, size_t) { return line.substr(at).starts_with(cue); });
}

llvm::SmallVector<size_t> CueFilter::cues_in(std::string_view line) const {
  llvm::SmallVector<size_t> places;
  uint32_t bits = 0;
  has_cue(line, bits, [&](std::string_view cue, size_t at, size_t place) {
    if (line.substr(at).starts_with(cue) && !contains(places, place)) places.push_back(place);
    return false;
  });
  std::ranges::sort(places);
  return places;
}

bool CueFilter::matches_across(std::string_view line, size_t place) const {
  uint32_t bits = 0;
  return has_cue(line, bits, [&](std::string_view cue, size_t at, size_t) {
    // A long one may go on in a third line.
    constexpr size_t kSurePart = 32;
    return at < place && place < at + cue.size() &&
           line.substr(at).starts_with(cue.substr(0, std::max(line.size() - at, kSurePart)));
  });
}

std::string plain_line(std::string_view line) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 5> kStraight{
      {{"\u2018", "'"}, {"\u2019", "'"}, {"\u201c", "\""}, {"\u201d", "\""}, {"\u200b", ""}}};
  std::string plain = without_terminal_codes(line);
  if (plain.find('\xe2') != std::string::npos) {
    for (const auto& [curled, straight] : kStraight) plain = replaced(plain, curled, straight);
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

std::string whole_path(std::string_view line, const std::string& end) {
  constexpr size_t kMostSpaces = 8;
  const size_t at = end.empty() || end.starts_with('/') ? std::string::npos : line.find(" " + end);
  if (at == std::string::npos) return end;
  const llvm::StringRef before = line.substr(0, at);
  const size_t start = before.find_last_of(":;'\">") + 1;
  llvm::StringRef field = before.substr(start).trim();
  for (size_t spaces = 0; !field.empty() && spaces < kMostSpaces; ++spaces) {
    const size_t space = field.rfind(' ');
    const llvm::StringRef word = field.substr(space + 1).ltrim('(');
    if (matches("-* *, *.o *.a *.so *.so.* in by of to for from and find open warning error", word)) break;
    // A linker starts its complaint with the file, which alone tells where a relative path starts.
    const bool follows_linker = space == llvm::StringRef::npos &&
                                line.substr(at + 1 + end.size()).starts_with(':') &&
                                matches("*ld: *ld.???: *ld.????: *>>>", before.take_front(start));
    if (follows_linker || matches("/?* ./?* ../?*", word))
      return std::string(word.begin(), before.end()) + " " + end;
    field = field.take_front(space == llvm::StringRef::npos ? 0 : space);
  }
  return end;
}

}  // namespace accdoctor
