#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>

// Searches that take 16 bytes at a step. The C library's need a terminated string, or are slow to start.
namespace accdoctor {

using Block = signed char __attribute__((vector_size(16)));

inline Block block_at(const char* bytes) {
  Block block;
  std::memcpy(&block, bytes, sizeof block);
  return block;
}

/// In the result of a comparison; the size of a block if none is.
inline size_t first_marked(Block marks) {
  static_assert(std::endian::native == std::endian::little);
  const auto [low, high] = std::bit_cast<std::array<uint64_t, 2>>(marks);
  if ((low | high) == 0) return sizeof marks;
  return (low != 0 ? std::countr_zero(low) : 64 + std::countr_zero(high)) / 8;
}

/// The first of these characters, or the size of the text.
template <class... Marks>
size_t find_any(std::string_view text, Marks... marks) {
  size_t at = 0;
  for (; at + sizeof(Block) <= text.size(); at += sizeof(Block)) {
    const Block block = block_at(&text[at]);
    const size_t first = first_marked(((block == static_cast<signed char>(marks)) | ...));
    if (first != sizeof(Block)) return at + first;
  }
  while (at < text.size() && ((text[at] != marks) && ...)) ++at;
  return at;
}

/// `part` has three characters or more.
[[gnu::always_inline]] inline bool has_part(std::string_view text, std::string_view part) {
  constexpr size_t kSpan = sizeof(Block) + 2;
  if (text.size() < kSpan) return text.find(part) != std::string_view::npos;
  const size_t last = text.size() - kSpan;
  for (size_t at = 0;;) {
    const size_t first = first_marked((block_at(&text[at]) == static_cast<signed char>(part[0])) &
                                      (block_at(&text[at + 1]) == static_cast<signed char>(part[1])) &
                                      (block_at(&text[at + 2]) == static_cast<signed char>(part[2])));
    if (first == sizeof(Block)) {
      if (at == last) return false;
      at = std::min(at + sizeof(Block), last);
    } else if (text.substr(at + first).starts_with(part)) {
      return true;
    } else if (at += first + 1; at > last) {
      return text.find(part, at) != std::string_view::npos;
    }
  }
}

}  // namespace accdoctor
