// Abseil's string functions for code that holds std::string_view. Some builds of Abseil, such as
// Debian's, have a string_view of their own, and neither converts to the other.
//
//   Append(out, "line ", number, " of ", path);
//   const bool same = absl::EqualsIgnoreCase(AbslView(a), AbslView(b));

#ifndef IRTRACE_TRACE_STRINGS_H_
#define IRTRACE_TRACE_STRINGS_H_

#include <string>
#include <string_view>
#include <type_traits>

#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "absl/strings/strip.h"

namespace irtrace {

constexpr absl::string_view AbslView(std::string_view text) { return {text.data(), text.size()}; }
constexpr std::string_view StdView(absl::string_view text) { return {text.data(), text.size()}; }

inline std::string_view WithoutPrefix(std::string_view text, std::string_view prefix) {
  return StdView(absl::StripPrefix(AbslView(text), AbslView(prefix)));
}
inline std::string_view WithoutSuffix(std::string_view text, std::string_view suffix) {
  return StdView(absl::StripSuffix(AbslView(text), AbslView(suffix)));
}

namespace internal {

template <typename Piece>
constexpr decltype(auto) ForAbseil(const Piece& piece) {
  if constexpr (std::is_same_v<Piece, std::string_view>) {
    return AbslView(piece);
  } else {
    return (piece);
  }
}

}  // namespace internal

// absl::StrCat and absl::StrAppend.
template <typename... Pieces>
[[nodiscard]] std::string Cat(const Pieces&... pieces) {
  return absl::StrCat(internal::ForAbseil(pieces)...);
}
template <typename... Pieces>
void Append(std::string& out, const Pieces&... pieces) {
  absl::StrAppend(&out, internal::ForAbseil(pieces)...);
}

}  // namespace irtrace

#endif  // IRTRACE_TRACE_STRINGS_H_
