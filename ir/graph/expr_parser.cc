#include <algorithm>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"
#include "irtrace/ir/graph/expr_text.h"
#include "irtrace/ir/graph/polynomial.h"

namespace irtrace::ir {
namespace {

constexpr size_t kMaxDepth = 2 * kMaxExprWeight;
constexpr size_t kMaxLength = 1 << 16;
constexpr int64_t kMaxPower = 8;

// Only floor() and ceiling() make an integer of one with a denominator.
struct Fraction {
  Expr above;
  Expr below = 1;

  Expr Integer() const { return below == 1 ? above : Expr(); }
};

// An error gives an unknown expression, and ends the text.
class Parser {
 public:
  Parser(std::string_view text, ExprPool& pool) : rest_(text), pool_(pool) {}

  Expr Whole() {
    const Expr expr = Either().Integer();
    return !failed_ && absl::StripAsciiWhitespace(rest_).empty() ? expr : Expr();
  }

 private:
  bool Take(std::string_view mark) {
    rest_ = absl::StripLeadingAsciiWhitespace(rest_);
    const bool within_word = IsNameCharacter(mark[0]) && rest_.size() > mark.size() &&
                             IsNameCharacter(rest_[mark.size()]);
    return !within_word && absl::ConsumePrefix(&rest_, mark);
  }

  Fraction Fail() {
    failed_ = true;
    rest_ = {};
    return {};
  }

  static Expr Truth(const Fraction& value) { return Not(Equal(value.Integer(), 0)); }

  Fraction Either() {
    Fraction value = Both();
    while (Take("or")) value = {Or(Truth(value), Truth(Both()))};
    return value;
  }

  Fraction Both() {
    Fraction value = Comparison();
    while (Take("and")) value = {And(Truth(value), Truth(Comparison()))};
    return value;
  }

  Fraction Comparison() {
    const Fraction left = Sum();
    if (Take("==")) return {Equal(left.Integer(), Sum().Integer())};
    if (Take("!=")) return {Not(Equal(left.Integer(), Sum().Integer()))};
    if (Take(">=")) return {AtLeast(left.Integer(), Sum().Integer())};
    if (Take("<=")) return {AtLeast(Sum().Integer(), left.Integer())};
    return left;
  }

  Fraction Sum() {
    Fraction sum = Product();
    for (bool adds = false; (adds = Take("+")) || Take("-");) {
      const Fraction term = Product();
      sum = {sum.above * term.below + term.above * sum.below * (adds ? 1 : -1),
             sum.below * term.below};
    }
    return sum;
  }

  Fraction Product() {
    for (Fraction left = Factor();;) {
      if (Take("*")) {
        const Fraction right = Factor();
        left = {left.above * right.above, left.below * right.below};
      } else if (Take("//")) {
        left = {FloorDiv(left.Integer(), Factor().Integer())};
      } else if (Take("%")) {
        left = {Mod(left.Integer(), Factor().Integer())};
      } else if (Take("/")) {
        const Fraction right = Factor();
        left = {left.above * right.below, left.below * right.above};
      } else {
        return left;
      }
    }
  }

  Fraction Factor() {
    if (++depth_ > kMaxDepth) return Fail();
    const bool negated = Take("-");
    Fraction value = negated ? Factor() : Atom();
    if (negated) value.above = 0 - value.above;
    if (Take("**")) {
      const Expr power = Factor().Integer();
      if (power.number() < 1 || power.number() > kMaxPower) return Fail();
      const Fraction base = value;
      for (int64_t i = 1; i < power.number(); ++i)
        value = {value.above * base.above, value.below * base.below};
    }
    --depth_;
    return value;
  }

  Fraction Atom() {
    if (Take("(")) {
      const Fraction inner = Either();
      return Take(")") ? inner : Fail();
    }
    const bool quoted = rest_.starts_with('"');
    const std::string_view word = rest_.substr(0, quoted ? QuotedLength(rest_) : NameLength(rest_));
    rest_.remove_prefix(word.size());
    if (word.empty() || word == "\"\"") return Fail();
    if (quoted) return {pool_.Symbol(Unquoted(word))};
    if (int64_t number = 0; absl::ascii_isdigit(word[0]))
      return absl::SimpleAtoi(word, &number) ? Fraction{number} : Fail();
    return Take("(") ? Call(absl::AsciiStrToLower(word)) : Fraction{pool_.Symbol(word)};
  }

  Fraction Call(std::string_view function) {
    const Fraction first = Either();
    Exprs operands = {first.Integer()};
    while (operands.size() < kMaxExprWeight && Take(",")) operands.push_back(Either().Integer());
    if (!Take(")")) return Fail();
    if (function == "min") return {Min(operands)};
    if (function == "max") return {Max(operands)};
    if (operands.size() == 1 && function == "floor") return {FloorDiv(first.above, first.below)};
    if (operands.size() == 1 && function == "ceiling") return {CeilDiv(first.above, first.below)};
    if (operands.size() == 2 && function == "floordiv") return {FloorDiv(operands[0], operands[1])};
    if (operands.size() == 2 && (function == "mod" || function == "pythonmod"))
      return {Mod(operands[0], operands[1])};
    return Fail();
  }

  std::string_view rest_;
  ExprPool& pool_;
  size_t depth_ = 0;
  bool failed_ = false;
};

}  // namespace

Expr ParseExpr(std::string_view text, ExprPool& pool) {
  return text.size() > kMaxLength ? Expr() : Parser(text, pool).Whole();
}

Expr ExprOfDimName(std::string_view name, ExprPool& pool) {
  // A hyphen alone is part of a name, as in batch-size.
  const bool has_operator =
      name.find_first_of("+*/%(") != std::string_view::npos || absl::StrContains(name, " - ");
  const Expr parsed = has_operator ? ParseExpr(name, pool) : Expr();
  const bool is_size = parsed.symbolic() && parsed->fresh == 0 && !parsed->is_condition();
  return is_size ? parsed : pool.Symbol(name);
}

}  // namespace irtrace::ir
