// Turns the arguments of a message or a log line into text.

#ifndef IRTRACE_DIAG_INTERNAL_MESSAGE_PIECE_H_
#define IRTRACE_DIAG_INTERNAL_MESSAGE_PIECE_H_

#include <ostream>
#include <sstream>
#include <string>
#include <string_view>
#include <type_traits>

#include "irtrace/trace/strings.h"

namespace irtrace::internal {

template <typename T, typename = void>
inline constexpr bool kStreams = false;
template <typename T>
inline constexpr bool
    kStreams<T, std::void_t<decltype(std::declval<std::ostream&>() << std::declval<const T&>())>> =
        true;

// A piece is anything that absl::StrCat takes, or that has an operator<<. An enum's own operator<<
// is preferred to its number.
template <typename Piece>
std::string Spelled(const Piece& piece) {
  if constexpr (std::is_convertible_v<const Piece&, std::string_view> &&
                !std::is_pointer_v<Piece>) {
    return std::string(std::string_view(piece));
  } else if constexpr (std::is_constructible_v<absl::AlphaNum, const Piece&> &&
                       !(std::is_enum_v<Piece> && kStreams<Piece>)) {
    return Cat(piece);
  } else {
    std::ostringstream text;
    text << piece;
    return text.str();
  }
}

// For a log, where a piece that can be called stands for its result.
template <typename Piece>
std::string Forced(const Piece& piece) {
  if constexpr (std::is_invocable_v<const Piece&>) {
    return Spelled(piece());
  } else {
    return Spelled(piece);
  }
}

}  // namespace irtrace::internal

#endif  // IRTRACE_DIAG_INTERNAL_MESSAGE_PIECE_H_
