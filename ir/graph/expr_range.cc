// Bounds the values of an expression, given the ranges of its symbols.

#include <algorithm>
#include <cmath>

#include "irtrace/ir/graph/expr.h"
#include "irtrace/ir/graph/polynomial.h"

namespace irtrace::ir {
namespace {

// A sum with more mins and maxes than this is not bounded case by case.
constexpr uint32_t kMaxChoices = 4;
// Covers the rounding of coefficients that are fractions.
constexpr double kSlack = 1e-4;

double Times(double a, double b) { return a == 0 || b == 0 ? 0 : a * b; }

Interval Times(Interval a, Interval b) {
  const auto [least, greatest] =
      std::ranges::minmax({Times(a.least, b.least), Times(a.least, b.greatest),
                           Times(a.greatest, b.least), Times(a.greatest, b.greatest)});
  return {least, greatest};
}

void AddTo(Interval& sum, Interval term, double times) {
  term = Times(term, {times, times});
  sum = {sum.least + term.least, sum.greatest + term.greatest};
}

Interval Within(Interval a, Interval b) {
  return {std::max(a.least, b.least), std::min(a.greatest, b.greatest)};
}

// Reads a // N as a / N less a fraction, so that h - 8 * (h // 8) is seen to lie below 8.
class RealSum {
 public:
  void Add(Expr expr, double times) {
    if (expr.is(ExprKind::kSum)) {
      AddTo(rest_, RangeOf(expr->constant), times);
      for (size_t i = 0; i < expr->operands.size(); ++i)
        Add(expr->operands[i], times * static_cast<double>(expr->coefficients[i]));
    } else if (IsDividedByNumber(expr)) {
      const auto divisor = static_cast<double>(expr->operands[1].number());
      Add(expr->operands[0], times / divisor);
      AddTo(rest_, {0, (divisor - 1) / divisor}, -times);
    } else if (auto* term = std::ranges::find(terms_, expr, &Term::monomial);
               term != terms_.end()) {
      const bool cancels = std::abs(term->times + times) <= 1e-13 * std::abs(times);
      term->times = cancels ? 0 : term->times + times;
    } else {
      terms_.push_back({expr, times});
    }
  }

  Interval Range() const {
    Interval sum = rest_;
    for (const Term& term : terms_) AddTo(sum, RangeOf(term.monomial), term.times);
    const auto slack = [](double end) { return kSlack + 1e-13 * std::abs(end); };
    return {std::ceil(sum.least - slack(sum.least)),
            std::floor(sum.greatest + slack(sum.greatest))};
  }

 private:
  struct Term {
    Expr monomial;
    double times;
  };

  absl::InlinedVector<Term, 4> terms_;
  Interval rest_{0, 0};
};

// The sum is the least or the greatest of those that have an operand in the place of term `index`.
Interval ByCases(const ExprNode& sum, size_t index) {
  const Expr term = sum.operands[index];
  const int64_t times = sum.coefficients[index];
  const bool takes_least = term.is(ExprKind::kMin) == (times > 0);
  const auto pick = [&](double a, double b) {
    return takes_least ? std::min(a, b) : std::max(a, b);
  };
  std::optional<Interval> all;
  for (const Expr operand : term->operands) {
    const Interval one = RangeOf(Linear({{Expr(sum), term, operand}}, {{1, -times, times}}));
    all = all ? Interval{pick(all->least, one.least), pick(all->greatest, one.greatest)} : one;
  }
  return all.value_or(Interval());
}

Interval OfSum(const ExprNode& sum) {
  Interval range = RangeOf(sum.constant);
  for (size_t i = 0; i < sum.operands.size(); ++i)
    AddTo(range, RangeOf(sum.operands[i]), static_cast<double>(sum.coefficients[i]));
  if (sum.operands.size() == 1) return range;
  if (std::ranges::any_of(sum.operands, IsDividedByNumber)) {
    RealSum real;
    real.Add(Expr(sum), 1);
    range = Within(range, real.Range());
  }
  for (size_t i = 0; sum.choices > 0 && sum.choices <= kMaxChoices && i < sum.operands.size();
       ++i) {
    if (sum.operands[i].is(ExprKind::kMin) || sum.operands[i].is(ExprKind::kMax))
      range = Within(range, ByCases(sum, i));
  }
  return range;
}

Interval OfQuotient(Interval a, Interval b) {
  if (b.least < 0) return {};
  const double smallest = std::max(b.least, 1.0);
  const auto over = [](double end, double divisor) {
    return std::isinf(end) ? end : std::floor(end / divisor);
  };
  return {over(a.least, a.least < 0 ? smallest : std::max(b.greatest, 1.0)),
          a.greatest < 0 ? std::min(-1.0, over(a.greatest, std::max(b.greatest, 1.0)))
                         : over(a.greatest, smallest)};
}

Interval Compute(const ExprNode& node) {
  if (node.is_condition()) return {0, 1};
  if (node.kind == ExprKind::kSum) return OfSum(node);
  Interval range = RangeOf(PartsOf(node)[0]);
  for (const Expr operand : PartsOf(node).subspan(1)) {
    const Interval next = RangeOf(operand);
    if (node.kind == ExprKind::kProduct) range = Times(range, next);
    if (node.kind == ExprKind::kFloorDiv) range = OfQuotient(range, next);
    if (node.kind == ExprKind::kMin)
      range = {std::min(range.least, next.least), std::min(range.greatest, next.greatest)};
    if (node.kind == ExprKind::kMax)
      range = {std::max(range.least, next.least), std::max(range.greatest, next.greatest)};
  }
  return range;
}

}  // namespace

Interval RangeOf(Expr expr) {
  if (expr.unknown()) return {};
  if (expr.is_number())
    return {static_cast<double>(expr.number()), static_cast<double>(expr.number())};
  if (expr->kind == ExprKind::kSymbol || expr->range_epoch == expr->pool->epoch())
    return expr->range;
  Interval range = Compute(*expr);
  // A double is not exact beyond this, and a sum of two infinities is no number.
  constexpr double kExact = 0x1p53;
  range.least = range.least > -kExact ? std::min(range.least, kExact) : -kInfinity;
  range.greatest = range.greatest < kExact ? std::max(range.greatest, -kExact) : kInfinity;
  expr->range_epoch = expr->pool->epoch();
  return expr->range = range;
}

}  // namespace irtrace::ir
