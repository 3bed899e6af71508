// Splits the text form into tokens, and reads them one by one.

#ifndef IRTRACE_IR_TEXT_LEXER_H_
#define IRTRACE_IR_TEXT_LEXER_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "irtrace/trace/location.h"

namespace irtrace::ir {

enum class TokenKind : uint8_t {
  kEnd,
  kNewline,
  kWord,
  kString,
  kInteger,
  kFloat,
  kNode,
  kGraph,
  kReference,
  kMark,
  // A dim or an element such as `past + seq`.
  kExpression
};

struct Token {
  TokenKind kind = TokenKind::kEnd;
  // As it stands in the file.
  std::string_view text;
  LineColumn begin;

  LineColumn end() const { return {begin.line, begin.column + static_cast<uint32_t>(text.size())}; }
  // A word, or a name without its sigil, with quotes and escapes resolved.
  std::string value() const;
};

struct SyntaxError {
  std::string message;
  LineColumn begin;
  LineColumn end;
};

// Only the first error is kept. After it every token is kEnd, so loops end by themselves.
class Tokens {
 public:
  // Line breaks within (), [] or <> do not count.
  explicit Tokens(std::string_view text);

  const std::optional<SyntaxError>& error() const { return error_; }
  void Fail(const Token& at, std::string message);
  // "expected <what>, but found ..."
  void Expected(std::string_view what);

  // Tokens are made as they are read, so a place to come back to is all that this holds.
  struct Position {
    Token previous;
    Token current;
    Token following;
    // What lies beyond those.
    std::string_view rest;
    LineColumn at = {1, 1};
    size_t open_brackets = 0;
    bool within_items = false;
  };
  const Position& position() const { return position_; }
  void Seek(const Position& position) { position_ = position; }

  Token Peek() const { return error_ ? Token() : position_.current; }
  Token PeekSecond() const { return error_ ? Token() : position_.following; }
  Token Previous() const { return position_.previous; }
  Token Next();
  bool Is(TokenKind kind) const { return Peek().kind == kind; }
  // For a mark or a keyword.
  bool Is(std::string_view text) const { return Peek().text == text; }
  bool Take(std::string_view text);
  void Expect(std::string_view text);

  // A word or a quoted string.
  std::string Name(std::string_view what);
  int64_t Integer(std::string_view what, int64_t least = INT64_MIN, int64_t most = INT64_MAX);
  double Number();

  void EndLine();
  void SkipLine();

  // Calls item() for each item of a list that ends with `close`, whose opening has been read.
  template <typename Item>
  void List(std::string_view close, Item item) {
    if (Take(close)) return;
    do {
      item();
    } while (Take(","));
    Expect(close);
  }

 private:
  // The token after `last`.
  Token Scan(const Token& last);

  Position position_;
  std::optional<SyntaxError> error_;
};

}  // namespace irtrace::ir

#endif  // IRTRACE_IR_TEXT_LEXER_H_
