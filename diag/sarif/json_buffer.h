// JSON text under construction. Keys and punctuation are the caller's literals. A result makes
// hundreds of these calls, so those that take a literal are always inlined: a copy of a known size
// is a few moves. That is why no JSON library writes it.

#ifndef IRTRACE_DIAG_SARIF_JSON_BUFFER_H_
#define IRTRACE_DIAG_SARIF_JSON_BUFFER_H_

#include <cstddef>
#include <cstring>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>

#include "irtrace/diag/sarif/spelling.h"

namespace irtrace::sarif {

// The first text that is not empty, for the many places where SARIF wants one.
inline std::string_view FirstOf(std::initializer_list<std::string_view> texts) {
  for (const std::string_view text : texts) {
    if (!text.empty()) return text;
  }
  return "(none)";
}

class JsonBuffer {
 public:
  [[gnu::always_inline]] void Raw(std::string_view json) {
    std::memcpy(Room(json.size()), json.data(), json.size());
    size_ += json.size();
  }

  void String(std::string_view text);

  // Writes nothing for an empty value.
  [[gnu::always_inline]] void Field(std::string_view key, std::string_view value) {
    if (value.empty()) return;
    Raw(key);
    String(value);
  }

  [[gnu::always_inline]] void Number(std::string_view key, size_t value) {
    Raw(key);
    Digits(value);
  }

  // Writes nothing for an empty list.
  template <typename Items, typename WriteItem>
  void List(std::string_view key, const Items& items, WriteItem write_item) {
    bool any = false;
    for (const auto& item : items) {
      Raw(std::exchange(any, true) ? "," : key);
      write_item(item);
    }
    if (any) Raw("]");
  }

  void MessageString(std::string_view text) {
    NeedsEscaping(text) ? String(MessageText(text)) : String(text);
  }

  // A message object.
  [[gnu::always_inline]] void Message(std::string_view key, std::string_view text) {
    Raw(key);
    Raw(R"({"text":)");
    MessageString(FirstOf({text}));
    Raw("}");
  }

  size_t buffered() const { return size_; }

  // What was written after buffered() returned `offset`. It lasts until the next write.
  std::string_view Since(size_t offset) const { return {bytes_.data() + offset, size_ - offset}; }

  // The buffer as valid UTF-8, which lasts until the next write. Empties the buffer.
  std::string_view Drain();

 private:
  static constexpr size_t kInitialBytes = size_t{256} << 10;

  // Where the next `more` bytes go.
  [[gnu::always_inline]] char* Room(size_t more) {
    if (more > bytes_.size() - size_) Grow(more);
    return bytes_.data() + size_;
  }

  void Grow(size_t more);
  void Digits(size_t value);
  void Unusual(char c);

  std::string bytes_ = std::string(kInitialBytes, '\0');
  size_t size_ = 0;
  bool ascii_ = true;
  std::string mended_;
};

}  // namespace irtrace::sarif

#endif  // IRTRACE_DIAG_SARIF_JSON_BUFFER_H_
