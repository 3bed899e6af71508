#include "irtrace/diag/sarif/json_buffer.h"

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <limits>

#include "irtrace/trace/text.h"

namespace irtrace::sarif {
namespace {

bool IsUnusual(char c) { return static_cast<int8_t>(c) < ' ' || c == '"' || c == '\\'; }

// Whether IsUnusual holds for any byte of `word`.
bool HasUnusual(uint64_t word) {
  constexpr uint64_t kEach = 0x0101010101010101;
  // Among bytes below 0x80, only one that is less than what is subtracted gains its top bit.
  return ((word | (word - kEach * ' ') | ((word ^ kEach * '"') - kEach) |
           ((word ^ kEach * '\\') - kEach)) &
          kEach * 0x80) != 0;
}

// Copies the ASCII at the start of `text` that needs no escape, and returns its length.
size_t CopyPlain(std::string_view text, char* out) {
  size_t done = 0;
  for (uint64_t word = 0; text.size() >= sizeof(word);) {
    const size_t at = std::min(done, text.size() - sizeof(word));
    std::memcpy(&word, text.data() + at, sizeof(word));
    if (HasUnusual(word)) break;
    std::memcpy(out + at, &word, sizeof(word));
    done = at + sizeof(word);
    if (done == text.size()) return done;
  }
  for (; done < text.size() && !IsUnusual(text[done]); ++done) out[done] = text[done];
  return done;
}

}  // namespace

void JsonBuffer::String(std::string_view text) {
  Raw("\"");
  while (true) {
    const size_t plain = CopyPlain(text, Room(text.size()));
    size_ += plain;
    if (plain == text.size()) break;
    Unusual(text[plain]);
    text.remove_prefix(plain + 1);
  }
  Raw("\"");
}

void JsonBuffer::Unusual(char c) {
  constexpr std::string_view kNamed = "\"\\\b\f\n\r\t";
  constexpr std::string_view kNames = R"("\bfnrt)";
  constexpr std::string_view kHex = "0123456789abcdef";
  if (static_cast<int8_t>(c) < 0) {
    ascii_ = false;
    Raw({&c, 1});
  } else if (const size_t named = kNamed.find(c); named != std::string_view::npos) {
    Raw("\\");
    Raw(kNames.substr(named, 1));
  } else {
    Raw("\\u00");
    Raw(kHex.substr(c / 16, 1));
    Raw(kHex.substr(c % 16, 1));
  }
}

void JsonBuffer::Digits(size_t value) {
  constexpr size_t kMaxDigits = std::numeric_limits<size_t>::digits10 + 1;
  char* const out = Room(kMaxDigits);
  size_ += std::to_chars(out, out + kMaxDigits, value).ptr - out;
}

void JsonBuffer::Grow(size_t more) { bytes_.resize(std::max(2 * bytes_.size(), size_ + more)); }

std::string_view JsonBuffer::Drain() {
  const std::string_view bytes = Since(0);
  size_ = 0;
  // Stray bytes can only be inside strings, so one pass over the whole buffer mends them all.
  return std::exchange(ascii_, true) ? bytes : std::string_view(mended_ = ValidUtf8(bytes));
}

}  // namespace irtrace::sarif
