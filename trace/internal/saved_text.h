// The ways in which editors save the same text.

#ifndef IRTRACE_TRACE_INTERNAL_SAVED_TEXT_H_
#define IRTRACE_TRACE_INTERNAL_SAVED_TEXT_H_

#include <string_view>

#include "irtrace/trace/strings.h"

namespace irtrace::internal {

inline std::string_view WithoutByteOrderMark(std::string_view text) {
  return WithoutPrefix(text, "\xEF\xBB\xBF");
}

// What ends the lines: an LF, perhaps after a CR, unless there are only CRs.
inline char LineEndOf(std::string_view text) {
  constexpr size_t kNone = std::string_view::npos;
  return text.find('\n') == kNone && text.find('\r') != kNone ? '\r' : '\n';
}

}  // namespace irtrace::internal

#endif  // IRTRACE_TRACE_INTERNAL_SAVED_TEXT_H_
