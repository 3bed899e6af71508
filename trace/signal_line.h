// Output for a signal handler: it does not allocate or lock.

#ifndef IRTRACE_TRACE_SIGNAL_LINE_H_
#define IRTRACE_TRACE_SIGNAL_LINE_H_

#include <unistd.h>

#include <array>
#include <cerrno>
#include <charconv>
#include <cstddef>
#include <string_view>

namespace irtrace {

inline void WriteAll(int file, std::string_view text) {
  while (!text.empty()) {
    const ssize_t written = write(file, text.data(), text.size());
    if (written < 0 && errno == EINTR) continue;
    if (written <= 0) return;
    text.remove_prefix(static_cast<size_t>(written));
  }
}

// One line, in which a control character is a question mark. What does not fit is dropped.
class SignalLine {
 public:
  SignalLine& operator<<(std::string_view text) {
    for (const char c : text) {
      const bool control = static_cast<unsigned char>(c) < ' ' || c == '\x7F';
      if (size_ + 1 < bytes_.size()) bytes_[size_++] = control ? '?' : c;
    }
    return *this;
  }

  SignalLine& operator<<(size_t number) {
    std::array<char, 24> digits{};
    const char* end = std::to_chars(digits.data(), digits.data() + digits.size(), number).ptr;
    return *this << std::string_view(digits.data(), static_cast<size_t>(end - digits.data()));
  }

  void WriteTo(int file) {
    bytes_[size_] = '\n';
    WriteAll(file, {bytes_.data(), size_ + 1});
  }

 private:
  std::array<char, 512> bytes_{};
  size_t size_ = 0;
};

}  // namespace irtrace

#endif  // IRTRACE_TRACE_SIGNAL_LINE_H_
