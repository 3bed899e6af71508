// Comparisons and their combinations, each in its canonical form.

#include <algorithm>

#include "irtrace/ir/graph/expr.h"
#include "irtrace/ir/graph/polynomial.h"

namespace irtrace::ir {
namespace {

Expr Truth(bool value) { return value ? 1 : 0; }

Expr Relation(ExprKind kind, Expr side) {
  return side.symbolic() ? side->pool->Intern({.kind = kind, .operands = {&side, 1}}) : Expr();
}

// Whether coefficient * condition + constant satisfies `holds`, as a condition.
template <typename Holds>
Expr OfCondition(const Polynomial& sum, Holds holds) {
  const auto [condition, coefficient] = sum.terms[0];
  const bool if_true = holds(coefficient + sum.constant);
  if (if_true == holds(sum.constant)) return Truth(if_true);
  return if_true ? condition : Not(condition);
}

bool IsOneCondition(const Polynomial& sum) {
  return sum.terms.size() == 1 && sum.terms[0].monomial->is_condition();
}

Expr IsZero(Expr side) {
  if (!side.symbolic()) return side.unknown() ? side : Truth(side == 0);
  const Interval range = RangeOf(side);
  if (!range.Holds(0) || range.least == range.greatest) return Truth(range.Holds(0));
  Polynomial sum(side);
  if (IsOneCondition(sum)) return OfCondition(sum, [](int64_t value) { return value == 0; });
  if (sum.constant % sum.Content() != 0) return 0;
  sum.DivideBy(sum.terms[0].coefficient < 0 ? -sum.Content() : sum.Content());
  side = sum.ToExpr();
  if (const Expr factor = sum.TakeCommonFactor(); !factor.unknown() && factor != side)
    return Or(IsZero(factor), IsZero(sum.ToExpr()));
  return Relation(ExprKind::kIsZero, side);
}

// Of monomial + constant, or of constant - monomial. Unknown where that has no simpler form.
Expr IsNotNegative(Expr monomial, bool added, int64_t constant) {
  if (IsDividedByNumber(monomial)) {
    const Expr divisor = monomial->operands[1];
    return added ? AtLeast(monomial->operands[0], divisor * -constant)
                 : AtLeast(divisor * (constant + 1) - 1, monomial->operands[0]);
  }
  if (!monomial.is(ExprKind::kMin) && !monomial.is(ExprKind::kMax)) return {};
  Exprs each;
  for (const Expr operand : monomial->operands)
    each.push_back(added ? AtLeast(operand, -constant) : AtLeast(constant, operand));
  return added == monomial.is(ExprKind::kMin) ? All(each) : Any(each);
}

Expr IsNotNegative(Expr side) {
  if (!side.symbolic()) return side.unknown() ? side : Truth(side.number() >= 0);
  const Interval range = RangeOf(side);
  if (range.least >= 0 || range.greatest < 0) return Truth(range.least >= 0);
  Polynomial sum(side);
  if (IsOneCondition(sum)) return OfCondition(sum, [](int64_t value) { return value >= 0; });
  sum.DivideBy(sum.Content());
  if (sum.terms.size() == 1) {
    const Expr simpler =
        IsNotNegative(sum.terms[0].monomial, sum.terms[0].coefficient > 0, sum.constant);
    if (!simpler.unknown()) return simpler;
  }
  side = sum.ToExpr();
  if (const Expr factor = sum.TakeCommonFactor(); RangeOf(factor).least >= 1)
    return IsNotNegative(sum.ToExpr());
  return Relation(ExprKind::kIsNotNegative, side);
}

Expr Combine(ExprKind kind, std::span<const Expr> given) {
  const Expr decisive = Truth(kind == ExprKind::kAny);
  Exprs operands;
  bool unknown = false;
  for (const Expr each : given) {
    if (each == decisive) return decisive;
    unknown |= each.unknown();
    if (each.is(kind)) {
      operands.insert(operands.end(), each->operands.begin(), each->operands.end());
    } else if (each.symbolic()) {
      operands.push_back(each);
    }
  }
  if (unknown) return {};
  SortUnique(operands);
  if (operands.size() <= 1) return operands.empty() ? Not(decisive) : operands[0];
  return operands[0]->pool->Intern({.kind = kind, .operands = operands});
}

}  // namespace

Expr Equal(Expr a, Expr b) {
  if (a.unknown() || b.unknown()) return {};
  if (a == b || (a.is_number() && b.is_number())) return Truth(a == b);
  // A number may be too large to subtract.
  if (RangeOf(a).least > RangeOf(b).greatest || RangeOf(b).least > RangeOf(a).greatest) return 0;
  return IsZero(a - b);
}

Expr AtLeast(Expr a, Expr b) {
  return a.is_number() && b.is_number() ? Truth(a.number() >= b.number()) : IsNotNegative(a - b);
}

Expr Not(Expr condition) {
  if (!condition.symbolic() || !condition->is_condition()) return IsZero(condition);
  const Expr side = condition->operands[0];
  if (condition->kind == ExprKind::kIsZero) return Relation(ExprKind::kIsNotZero, side);
  if (condition->kind == ExprKind::kIsNotZero) return Relation(ExprKind::kIsZero, side);
  if (condition->kind == ExprKind::kIsNotNegative) return AtLeast(-1, side);
  Exprs negated;
  for (const Expr operand : condition->operands) negated.push_back(Not(operand));
  return condition->kind == ExprKind::kAll ? Any(negated) : All(negated);
}

Expr All(std::span<const Expr> conditions) { return Combine(ExprKind::kAll, conditions); }

Expr Any(std::span<const Expr> conditions) { return Combine(ExprKind::kAny, conditions); }

Expr And(Expr a, Expr b) { return a == 1 ? b : b == 1 ? a : All({{a, b}}); }

Expr Or(Expr a, Expr b) { return a == 0 ? b : b == 0 ? a : Any({{a, b}}); }

Expr Select(Expr condition, Expr if_true, Expr if_false) {
  if (condition.is_number()) return condition == 0 ? if_false : if_true;
  return if_true == if_false ? if_true : if_false + condition * (if_true - if_false);
}

}  // namespace irtrace::ir
