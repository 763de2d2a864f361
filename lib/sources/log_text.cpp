#include "sources/log_text.h"

#include <array>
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

size_t slot_of(uint32_t piece) { return (piece * 2654435761U) >> 14U; }

}  // namespace

void LineSplitter::feed(std::string_view bytes) {
  for (size_t end = bytes.find('\n'); end != std::string_view::npos; end = bytes.find('\n')) {
    end_line(bytes.substr(0, end));
    bytes.remove_prefix(end + 1);
  }
  started_ += bytes.substr(0, kLongestLine - started_.size());
}

void LineSplitter::end_line(std::string_view rest) {
  if (!started_.empty()) rest = started_.append(rest.substr(0, kLongestLine - started_.size()));
  ++number_;
  // A progress line is written over after a carriage return.
  for (const llvm::StringRef part : llvm::split(rest, '\r')) {
    if (!part.empty()) take_(part, number_);
  }
  started_.clear();
}

// Wherever 7 characters stand in a line, one of their four pieces starts at a multiple of 4.
void CueFilter::add(std::string_view cue) {
  for (size_t at = 0; at < 4; ++at) pieces_.set(slot_of(piece_at(cue, at)));
}

bool CueFilter::may_match(std::string_view line) const {
  for (size_t at = 0; at + 4 <= line.size(); at += 4) {
    const uint32_t piece = piece_at(line, at);
    if (pieces_[slot_of(piece)] || (piece & 0x80808080U) != 0) return true;
  }
  return line.find('\x1b') != std::string_view::npos;
}

std::string plain_line(std::string_view line) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 5> kStraight{
      {{"\u2018", "'"}, {"\u2019", "'"}, {"\u201c", "\""}, {"\u201d", "\""}, {"\u200b", ""}}};
  std::string plain = without_terminal_codes(line);
  for (const auto& [curled, straight] : kStraight) plain = replaced(plain, curled, straight);
  // Open MPI glues a rank's label to the line.
  if (const size_t label = plain.find(">:");
      plain.starts_with('[') && label != std::string::npos && matches("[[]*]<std???", plain.substr(0, label)))
    plain.erase(0, label + 2);
  return plain;
}

std::string message_form(std::string_view plain) {
  std::string message;
  while (!plain.empty()) {
    const auto* start = reinterpret_cast<const llvm::UTF8*>(plain.data());
    const size_t length = llvm::getUTF8SequenceSize(start, start + plain.size());
    if (llvm::isSpace(plain.front())) {
      if (!message.empty() && message.back() != ' ') message += ' ';
    } else if (plain.front() != '\0') {
      message += plain.front() == '`' ? "'" : plain.substr(0, length);
    }
    plain.remove_prefix(std::max<size_t>(length, 1));
  }
  if (message.ends_with(' ')) message.pop_back();
  return message;
}

}  // namespace accdoctor
