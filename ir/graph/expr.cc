// Division, extremes and broadcasting, each in its canonical form.

#include "irtrace/ir/graph/expr.h"

#include <algorithm>
#include <numeric>

#include "irtrace/ir/graph/polynomial.h"

namespace irtrace::ir {
namespace {

// Of a min or max with more operands than this, not every pair is compared.
constexpr size_t kMaxCompared = 8;

Expr Extreme(ExprKind kind, std::span<const Expr> given);

// The operands of a kMin or kMax, each changed by `change`.
template <typename Change>
Exprs Each(Expr extreme, Change change) {
  Exprs changed;
  for (const Expr operand : extreme->operands) changed.push_back(change(operand));
  return changed;
}

// None of the terms is a multiple of `divisor`.
Expr DivideRest(Polynomial rest, int64_t divisor) {
  if (rest.terms[0].coefficient < 0) return 0 - FloorDiv(divisor - 1 - rest.ToExpr(), divisor);
  const int64_t common = std::gcd(divisor, rest.Content());
  rest.DivideBy(common);
  divisor /= common;
  const int64_t whole = FloorDiv(rest.constant, divisor).number();
  rest.constant -= whole * divisor;
  const Expr numerator = rest.ToExpr();
  if (!numerator.symbolic()) return {};
  const Interval range = RangeOf(numerator);
  if (range.least >= 0 && range.greatest < static_cast<double>(divisor)) return whole;

  for (const auto& [monomial, coefficient] : rest.terms) {
    if (coefficient != 1 || !IsDividedByNumber(monomial)) continue;
    const Expr inner = monomial->operands[1];
    return whole +
           FloorDiv((numerator - monomial) * inner + monomial->operands[0], inner * divisor);
  }
  const auto [first, times] = rest.terms[0];
  if (rest.terms.size() == 1 && (first.is(ExprKind::kMin) || first.is(ExprKind::kMax))) {
    return whole + Extreme(first->kind, Each(first, [&](Expr operand) {
                             return FloorDiv(operand * times + rest.constant, divisor);
                           }));
  }
  return whole +
         numerator->pool->Intern({.kind = ExprKind::kFloorDiv, .operands = {{numerator, divisor}}});
}

// What is left of x without x // 2 is (x + 1) // 2. It is the half of a size that was padded to be
// even.
Expr WithUpperHalf(const Polynomial& sum) {
  const Expr all = sum.ToExpr();
  if (sum.terms.size() != 2) return all;
  const auto [whole, times] = sum.terms[0];
  const auto [half, less] = sum.terms[1];
  if (times != -less || !IsDividedByNumber(half)) return all;
  for (const Expr x : {whole, whole + 1}) {
    if (FloorDiv(x, 2) == half) return all + (FloorDiv(x + 1, 2) - (x - half)) * times;
  }
  return all;
}

Expr DivideByNumber(Expr a, int64_t divisor) {
  if (divisor < 0) return FloorDiv(0 - a, 0 - Expr(divisor));
  const Polynomial all(a);
  Polynomial whole;
  Polynomial rest;
  rest.constant = all.constant;
  for (const auto& [monomial, coefficient] : all.terms) {
    if (coefficient % divisor == 0) {
      whole.Add(monomial, coefficient / divisor);
    } else {
      rest.Add(monomial, coefficient);
    }
  }
  return WithUpperHalf(whole) +
         (rest.terms.empty() ? FloorDiv(rest.constant, divisor) : DivideRest(rest, divisor));
}

Expr DivideBySymbols(Expr a, Expr b) {
  Polynomial divisor(b);
  const int64_t content = std::gcd(divisor.Content(), divisor.constant);
  divisor.DivideBy(content);
  if (const Expr exact = DivideExactly(a, divisor.ToExpr()); !exact.unknown())
    return FloorDiv(exact, content);
  Exprs shared;
  for (Expr factor; !(factor = divisor.TakeCommonFactor()).unknown();) shared.push_back(factor);
  const Polynomial dividend(a);
  shared.push_back(std::gcd(content, std::gcd(dividend.Content(), dividend.constant)));
  for (const Expr factor : shared) {
    const Expr smaller = factor == 1 ? Expr() : DivideExactly(a, factor);
    if (!smaller.unknown()) return FloorDiv(smaller, DivideExactly(b, factor));
  }
  return dividend.unknown ? Expr()
                          : b->pool->Intern({.kind = ExprKind::kFloorDiv, .operands = {{a, b}}});
}

Exprs Flattened(ExprKind kind, std::span<const Expr> given) {
  Exprs operands;
  for (const Expr each : given) {
    const Polynomial sum(each);
    const auto [inner, times] = sum.terms.size() == 1 ? sum.terms[0] : Polynomial::Term();
    const ExprKind opposite = kind == ExprKind::kMin ? ExprKind::kMax : ExprKind::kMin;
    if (!inner.is(times > 0 ? kind : opposite)) {
      operands.push_back(each);
      continue;
    }
    for (const Expr operand : inner->operands) operands.push_back(operand * times + sum.constant);
  }
  SortUnique(operands);
  return operands;
}

Expr Extreme(ExprKind kind, std::span<const Expr> given) {
  Exprs operands = Flattened(kind, given);
  if (std::ranges::any_of(operands, &Expr::unknown)) return {};
  const auto never_needed = [&](Expr loser, Expr winner) {
    if (kind == ExprKind::kMin) std::swap(loser, winner);
    if (loser.is_number() && winner.is_number()) return loser.number() <= winner.number();
    return RangeOf(loser).greatest <= RangeOf(winner).least || RangeOf(winner - loser).least >= 0;
  };
  for (size_t i = operands.size(); i-- > 0;) {
    for (size_t back = 1; back <= std::min(operands.size(), kMaxCompared); ++back) {
      const size_t other = operands.size() - back;
      if (other == i || !never_needed(operands[i], operands[other])) continue;
      operands.erase(operands.begin() + i);
      break;
    }
  }
  if (operands.size() == 1) return operands[0];
  // So that max(a + 1, b + 1) and max(a, b) + 1 are one.
  int64_t shift = INT64_MAX;
  for (const Expr operand : operands) {
    if (operand.symbolic()) shift = std::min(shift, operand->constant);
  }
  for (Expr& operand : operands) operand = operand - shift;
  if (std::ranges::any_of(operands, &Expr::unknown)) return {};
  SortUnique(operands);
  return operands[0]->pool->Intern({.kind = kind, .operands = operands}) + shift;
}

std::span<const Expr> SizesIn(const Expr& size) {
  return size.is(ExprKind::kBroadcast) ? size->operands : std::span(&size, 1);
}

}  // namespace

Expr FloorDiv(Expr a, Expr b) {
  if (a.unknown() || b.unknown() || b == 0) return {};
  if (b == 1 || a == 0) return a;
  if (b.symbolic()) return DivideBySymbols(a, b);
  if (a.symbolic()) return DivideByNumber(a, b.number());
  if (b == -1) return 0 - a;
  const int64_t x = a.number();
  const int64_t y = b.number();
  return x / y - (x % y != 0 && (x < 0) != (y < 0) ? 1 : 0);
}

Expr CeilDiv(Expr a, Expr b) { return 0 - FloorDiv(0 - a, b); }

Expr TruncDiv(Expr a, Expr b) {
  if (b == 1) return a;
  if (a.is_number() && b.is_number() && b != 0 && b != -1) return a.number() / b.number();
  if (RangeOf(b).greatest < 0) return TruncDiv(0 - a, 0 - b);
  if (RangeOf(b).least < 0) return {};
  if (const Expr exact = a.symbolic() ? DivideExactly(a, b) : Expr(); !exact.unknown())
    return exact;
  return FloorDiv(Max(a, 0), b) - FloorDiv(Max(0 - a, 0), b);
}

Expr Mod(Expr a, Expr b) { return a - FloorDiv(a, b) * b; }

Expr Min(std::span<const Expr> operands) { return Extreme(ExprKind::kMin, operands); }

Expr Max(std::span<const Expr> operands) { return Extreme(ExprKind::kMax, operands); }

Expr Min(Expr a, Expr b) {
  return a.is_number() && b.is_number() ? std::min(a.number(), b.number()) : Min({{a, b}});
}

Expr Max(Expr a, Expr b) {
  return a.is_number() && b.is_number() ? std::max(a.number(), b.number()) : Max({{a, b}});
}

Expr Broadcast(Expr a, Expr b) {
  if (a == 1 || IsBroadcastOf(b, a)) return b;
  if (b == 1 || IsBroadcastOf(a, b)) return a;
  const bool a_decides = !RangeOf(a).Holds(1);
  const bool b_decides = !RangeOf(b).Holds(1);
  if (a_decides && b_decides && a.symbolic()) return b.symbolic() && a->weight <= b->weight ? a : b;
  if (a_decides || b_decides) return a_decides ? a : b;
  if (a.unknown() || b.unknown()) return {};
  Exprs sizes(SizesIn(a).begin(), SizesIn(a).end());
  sizes.insert(sizes.end(), SizesIn(b).begin(), SizesIn(b).end());
  SortUnique(sizes);
  Exprs filled;
  for (const Expr size : sizes) filled.push_back(AtLeast(size, 1));
  const Expr plain = Max(sizes) * All(filled);
  if (!plain.symbolic()) return plain;
  return a->pool->Intern({.kind = ExprKind::kBroadcast, .operands = sizes, .plain = plain});
}

bool IsBroadcastOf(Expr whole, Expr part) {
  return !part.unknown() && std::ranges::all_of(SizesIn(part), [&](Expr size) {
    return std::ranges::count(SizesIn(whole), size) > 0;
  });
}

Expr Rebuild(const ExprNode& node, std::span<const Expr> operands) {
  switch (node.kind) {
    case ExprKind::kSymbol:
      return Expr(node);
    case ExprKind::kSum:
      return Linear(operands, node.coefficients) + node.constant;
    case ExprKind::kProduct:
      return std::accumulate(operands.begin(), operands.end(), Expr(1), std::multiplies());
    case ExprKind::kFloorDiv:
      return FloorDiv(operands[0], operands[1]);
    case ExprKind::kMin:
    case ExprKind::kMax:
      return Extreme(node.kind, operands);
    case ExprKind::kBroadcast:
      return operands[0];
    case ExprKind::kIsZero:
      return Equal(operands[0], 0);
    case ExprKind::kIsNotZero:
      return Not(Equal(operands[0], 0));
    case ExprKind::kIsNotNegative:
      return AtLeast(operands[0], 0);
    case ExprKind::kAll:
      return All(operands);
    case ExprKind::kAny:
      return Any(operands);
  }
  return {};
}

}  // namespace irtrace::ir
