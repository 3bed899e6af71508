#include "irtrace/ir/text/lexer.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "irtrace/ir/graph/spelling.h"
#include "irtrace/ir/graph/type.h"
#include "irtrace/trace/text.h"

namespace irtrace::ir {
namespace {

constexpr size_t kNoToken = 0;

std::pair<TokenKind, size_t> NumberAt(std::string_view text) {
  size_t length = 1;
  while (length < text.size() &&
         (IsNameCharacter(text[length]) ||
          ((text[length] == '-' || text[length] == '+') && text[length - 1] == 'e'))) {
    ++length;
  }
  const bool is_integer =
      text.substr(0, length).find_first_not_of("-0123456789") == std::string_view::npos;
  return {is_integer ? TokenKind::kInteger : TokenKind::kFloat, length};
}

std::pair<TokenKind, size_t> TokenAt(std::string_view text) {
  const char c = text[0];
  if (c == '\n') return {TokenKind::kNewline, 1};
  if (c == '"') return {TokenKind::kString, QuotedLength(text)};
  if (text.starts_with("::") || text.starts_with("->")) return {TokenKind::kMark, 2};
  if (c == '-' || absl::ascii_isdigit(c)) return NumberAt(text);
  if (c == '%' || c == '@' || c == '$') {
    const std::string_view name = text.substr(1);
    const size_t length = name.starts_with('"') ? QuotedLength(name) : NameLength(name);
    return {c == '%'   ? TokenKind::kNode
            : c == '@' ? TokenKind::kGraph
                       : TokenKind::kReference,
            length == 0 ? kNoToken : length + 1};
  }
  if (const std::string_view word = text.substr(0, NameLength(text)); !word.empty()) {
    return {word == "inf" || word == "nan" ? TokenKind::kFloat : TokenKind::kWord, word.size()};
  }
  return {TokenKind::kMark,
          std::string_view("()[]{}<>,=:?*!#").find(c) != std::string_view::npos ? 1 : kNoToken};
}

// Of the dim or element at the start of the text, if it ends on this line.
size_t ItemLength(std::string_view text) {
  size_t depth = 0;
  for (size_t i = 0; i < text.size() && text[i] != '\n'; ++i) {
    const char c = text[i];
    if (c == ']' || c == '}' || (depth == 0 && (c == ',' || text.substr(i).starts_with(" to "))))
      return absl::StripTrailingAsciiWhitespace(text.substr(0, i)).size();
    if (c == '"') {
      const size_t length = QuotedLength(text.substr(i));
      if (length == kNoToken) break;
      i += length - 1;
    }
    if (c == '(') ++depth;
    if (c == ')' && depth > 0) --depth;
  }
  return kNoToken;
}

// Within the dims or elements of a type, an item with an operator is one token, since % and // mean
// something else outside them.
std::pair<TokenKind, size_t> ItemAt(std::string_view text) {
  const auto [kind, size] = TokenAt(text);
  const std::string_view item = text.substr(0, ItemLength(text));
  const bool has_operator =
      item.size() > size && item.find_first_of("+-*/%(=") != std::string_view::npos;
  return has_operator ? std::pair(TokenKind::kExpression, item.size()) : std::pair(kind, size);
}

// Whether `bracket` opens the dims or elements of a type.
bool OpensItems(const Token& before, const Token& bracket) {
  if (before.end() != bracket.begin) return false;
  return bracket.text == "[" ? DTypeNamed(before.text).has_value()
                             : bracket.text == "{" && before.text == "]";
}

}  // namespace

std::string Token::value() const {
  std::string_view rest = text;
  if (kind >= TokenKind::kNode && kind <= TokenKind::kReference) rest.remove_prefix(1);
  return rest.starts_with('"') ? Unquoted(rest) : std::string(rest);
}

Tokens::Tokens(std::string_view text) : position_{.rest = text} {
  position_.current = Scan({});
  position_.following = Scan(position_.current);
}

Token Tokens::Scan(const Token& last) {
  const std::string_view& text = position_.rest;
  size_t& open_brackets = position_.open_brackets;
  bool& within_items = position_.within_items;
  const auto pass = [this](size_t length) {
    position_.at.column += static_cast<uint32_t>(length);
    if (position_.rest[0] == '\n') position_.at = {position_.at.line + 1, 1};
    position_.rest.remove_prefix(length);
  };
  while (!text.empty() && !error_) {
    if (text[0] != '\n' && absl::ascii_isspace(text[0])) {
      pass(1);
      continue;
    }
    if (text.starts_with("//")) {
      pass(std::min(text.find('\n'), text.size()));
      continue;
    }
    const bool starts_item = within_items && (last.text == "[" || last.text == "{" ||
                                              last.text == "," || last.text == "to");
    const auto [kind, size] = starts_item ? ItemAt(text) : TokenAt(text);
    const Token token{kind, text.substr(0, std::max<size_t>(size, 1)), position_.at};
    if (size == kNoToken) {
      Fail(token, text[0] == '\0'
                      ? "the file holds NUL bytes, so it is binary or UTF-16; text must be UTF-8"
                  : kind == TokenKind::kMark
                      ? absl::StrCat("'", token.text, "' cannot start a token")
                      : "a name is missing, or a string has a bad escape or no end");
    }
    pass(token.text.size());
    within_items = within_items
                       ? token.text != "]" && token.text != "}" && kind != TokenKind::kNewline
                       : OpensItems(last, token);
    if (token.text == "(" || token.text == "[" || token.text == "<") ++open_brackets;
    if ((token.text == ")" || token.text == "]" || token.text == ">") && open_brackets > 0)
      --open_brackets;
    if (kind != TokenKind::kNewline || open_brackets == 0) return token;
  }
  return {TokenKind::kEnd, "", position_.at};
}

void Tokens::Fail(const Token& at, std::string message) {
  if (!error_)
    error_ = SyntaxError{std::move(message), at.begin,
                         at.kind == TokenKind::kNewline ? at.begin : at.end()};
}

void Tokens::Expected(std::string_view what) {
  const std::string found = Is(TokenKind::kEnd) ? "the end of the file"
                            : Is(TokenKind::kNewline)
                                ? "the end of the line"
                                : absl::StrCat("'", Abbreviated(Peek().text, 40), "'");
  Fail(Peek(), absl::StrCat("expected ", what, ", but found ", found));
}

Token Tokens::Next() {
  if (Is(TokenKind::kEnd)) return Peek();
  position_.previous = std::exchange(position_.current, position_.following);
  position_.following = Scan(position_.current);
  return position_.previous;
}

bool Tokens::Take(std::string_view text) {
  if (!Is(text)) return false;
  Next();
  return true;
}

void Tokens::Expect(std::string_view text) {
  if (!Take(text)) Expected(absl::StrCat("'", text, "'"));
}

std::string Tokens::Name(std::string_view what) {
  if (!Is(TokenKind::kWord) && !Is(TokenKind::kString)) Expected(what);
  return Next().value();
}

int64_t Tokens::Integer(std::string_view what, int64_t least, int64_t most) {
  int64_t value = 0;
  if (!Is(TokenKind::kInteger) || !absl::SimpleAtoi(Peek().text, &value) || value < least ||
      value > most) {
    Expected(what);
    return std::clamp<int64_t>(0, least, std::max(least, most));
  }
  Next();
  return value;
}

double Tokens::Number() {
  double value = 0;
  if (Is(TokenKind::kString) || !absl::SimpleAtod(Peek().text, &value)) Expected("a number");
  Next();
  return value;
}

void Tokens::EndLine() {
  if (!Is(TokenKind::kNewline) && !Is(TokenKind::kEnd)) Expected("the end of the line");
  while (Is(TokenKind::kNewline)) Next();
}

void Tokens::SkipLine() {
  while (!Is(TokenKind::kNewline) && !Is(TokenKind::kEnd)) Next();
  EndLine();
}

}  // namespace irtrace::ir
