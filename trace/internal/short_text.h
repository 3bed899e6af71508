// Compares and copies names. Most are so short that a call of memcmp or memcpy costs more than the
// work, which two overlapping words do.

#ifndef IRTRACE_TRACE_INTERNAL_SHORT_TEXT_H_
#define IRTRACE_TRACE_INTERNAL_SHORT_TEXT_H_

#include <cstddef>
#include <cstring>
#include <string_view>

namespace irtrace::internal {

inline bool SameText(std::string_view a, std::string_view b) {
  const size_t size = a.size();
  if (size != b.size()) return false;
  const auto same_ends = [&](size_t word) {
    return std::memcmp(a.data(), b.data(), word) == 0 &&
           std::memcmp(a.data() + size - word, b.data() + size - word, word) == 0;
  };
  if (size >= 4 && size <= 8) return same_ends(4);
  if (size > 8 && size <= 16) return same_ends(8);
  return a == b;
}

// `text` is not empty.
inline void CopyText(std::string_view text, std::byte* to) {
  const size_t size = text.size();
  const auto copy_ends = [&](size_t word) {
    std::memcpy(to, text.data(), word);
    std::memcpy(to + size - word, text.data() + size - word, word);
  };
  if (size >= 8 && size <= 24) {
    copy_ends(8);
    std::memcpy(to + size / 2 - 4, text.data() + size / 2 - 4, 8);
  } else if (size >= 4 && size < 8) {
    copy_ends(4);
  } else {
    std::memcpy(to, text.data(), size);
  }
}

}  // namespace irtrace::internal

#endif  // IRTRACE_TRACE_INTERNAL_SHORT_TEXT_H_
