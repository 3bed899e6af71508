// A range of source text.
//
//   Location(file, {14, 16}, {14, 45})   // columns 16 to 44 of line 14
//   Location(file, {14})                 // all of line 14
//   Location(file)                       // somewhere in the file
//
// Lines and columns count from 1, and 0 means "not known". Columns count bytes, and a byte order
// mark is not part of line 1. The end is exclusive.

#ifndef IRTRACE_TRACE_LOCATION_H_
#define IRTRACE_TRACE_LOCATION_H_

#include <cstdint>
#include <iosfwd>

namespace irtrace {

// A file that was added to a TraceManager.
enum class SourceId : uint32_t { kUnknown = 0 };

struct LineColumn {
  uint32_t line = 0;
  uint32_t column = 0;

  friend constexpr bool operator==(LineColumn a, LineColumn b) {
    return a.line == b.line && a.column == b.column;
  }
  friend constexpr bool operator<(LineColumn a, LineColumn b) {
    return a.line != b.line ? a.line < b.line : a.column < b.column;
  }
  friend constexpr bool operator!=(LineColumn a, LineColumn b) { return !(a == b); }
  friend constexpr bool operator>(LineColumn a, LineColumn b) { return b < a; }
  friend constexpr bool operator<=(LineColumn a, LineColumn b) { return !(b < a); }
  friend constexpr bool operator>=(LineColumn a, LineColumn b) { return !(a < b); }
};

class Location {
 public:
  // The unknown location.
  constexpr Location() = default;

  // An end that is absent, or lies before `begin`, gives the single point `begin`.
  constexpr explicit Location(SourceId file, LineColumn begin = {}, LineColumn end = {})
      : file_(file) {
    if (file == SourceId::kUnknown || begin.line == 0) return;
    begin_ = begin;
    end_ = end < begin ? begin : end;
  }

  constexpr bool known() const { return file_ != SourceId::kUnknown; }
  constexpr SourceId file() const { return file_; }
  constexpr LineColumn begin() const { return begin_; }
  constexpr LineColumn end() const { return end_; }

  friend constexpr bool operator==(const Location& a, const Location& b) {
    return a.file_ == b.file_ && a.begin_ == b.begin_ && a.end_ == b.end_;
  }
  friend constexpr bool operator!=(const Location& a, const Location& b) { return !(a == b); }

  // For test frameworks, which would otherwise take begin() and end() for a container's.
  template <typename Traits>
  friend std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& out,
                                                      const Location& at) {
    return out << at.begin_.line << ":" << at.begin_.column << "-" << at.end_.line << ":"
               << at.end_.column << " of file " << static_cast<uint32_t>(at.file_);
  }

 private:
  SourceId file_ = SourceId::kUnknown;
  LineColumn begin_;
  LineColumn end_;
};

}  // namespace irtrace

#endif  // IRTRACE_TRACE_LOCATION_H_
