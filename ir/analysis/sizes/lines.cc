#include "irtrace/ir/analysis/sizes/lines.h"

#include <algorithm>
#include <numeric>

namespace irtrace::ir {
namespace {

// For how many steps the line stays on its side of the gap between -1 and 0.
int64_t StepsOnItsSide(const Line& line) {
  if (line.value >= 0 ? line.slope >= 0 : line.slope <= 0) return line.steps;
  return std::min(line.steps,
                  line.value >= 0 ? line.value / -line.slope : (-1 - line.value) / line.slope);
}

Line IsZero(const Line& line) {
  if (line.slope == 0) return {line.value == 0 ? 1 : 0, 0, line.steps};
  if (line.value == 0) return {1, 0, 0};
  const bool meets = line.value % line.slope == 0 && line.value / line.slope < 0;
  return {0, 0, meets ? std::min(line.steps, -(line.value / line.slope) - 1) : line.steps};
}

}  // namespace

LineEvaluator::LineEvaluator(std::span<const Expr> conditions) {
  for (const Expr condition : conditions) conditions_.push_back(Compile(condition));
  lines_.resize(program_.size());
}

size_t LineEvaluator::Compile(Expr expr) {
  if (const auto found = places_.find(expr); found != places_.end()) return found->second;
  Step step{expr};
  for (size_t i = 0; expr.symbolic() && i < expr->operands.size(); ++i)
    step.operands.push_back(Compile(expr->operands[i]));
  program_.push_back(std::move(step));
  return places_[expr] = program_.size() - 1;
}

Line LineEvaluator::At(int64_t size, int64_t period) {
  missing_factor_ = 1;
  for (size_t i = 0; i < program_.size() && missing_factor_ == 1; ++i) {
    const Expr expr = program_[i].expr;
    lines_[i] = !expr.symbolic()                  ? Line{Number(expr)}
                : expr->kind == ExprKind::kSymbol ? Line{size, period}
                                                  : Evaluate(program_[i], period);
  }
  return Combined(conditions_, 0);
}

int64_t LineEvaluator::Number(Expr result) {
  overflowed_ |= result.unknown() || result == INT64_MIN;
  return result == INT64_MIN ? 0 : result.number();
}

Line LineEvaluator::Sum(const Line& a, const Line& b, int64_t times) {
  return {Number(a.value + Expr(b.value) * times), Number(a.slope + Expr(b.slope) * times),
          std::min(a.steps, b.steps)};
}

Line LineEvaluator::Product(const Line& a, const Line& b) {
  return {Number(Expr(a.value) * b.value),
          Number(Expr(a.value) * b.slope + Expr(a.slope) * b.value),
          a.slope != 0 && b.slope != 0 ? 0 : std::min(a.steps, b.steps)};
}

Line LineEvaluator::Quotient(const Line& a, const Line& b, int64_t period) {
  // Another condition rules out a divisor of 0.
  const int64_t value = FloorDiv(a.value, b.value).number();
  const int64_t steps = std::min(a.steps, b.steps);
  if (b.value <= 0) return {value, 0, a.slope == 0 && b.slope == 0 ? steps : 0};
  if (b.slope == 0) {
    if (a.slope % b.value == 0) return {value, a.slope / b.value, steps};
    const int64_t factor = b.value / std::gcd(b.value, a.slope);
    if (factor <= kMaxPeriod / period) missing_factor_ = factor;
  }
  // It stays as long as the remainder lies between 0 and the divisor.
  const Line remainder = Sum(a, b, -value);
  const Line room = Sum(Sum(b, remainder, -1), {1}, -1);
  return {value, 0, std::min(StepsOnItsSide(remainder), StepsOnItsSide(room))};
}

Line LineEvaluator::Combined(std::span<const size_t> operands, int64_t decisive) const {
  Line line{1 - decisive};
  for (const size_t operand : operands) {
    const Line& each = lines_[operand];
    if (each.value == decisive) {
      line = {decisive, 0, line.value == decisive ? std::max(line.steps, each.steps) : each.steps};
    } else if (line.value != decisive) {
      line.steps = std::min(line.steps, each.steps);
    }
  }
  return line;
}

Line LineEvaluator::Evaluate(const Step& step, int64_t period) {
  const ExprKind kind = step.expr->kind;
  Line line = lines_[step.operands[0]];
  if (kind == ExprKind::kAll || kind == ExprKind::kAny)
    return Combined(step.operands, kind == ExprKind::kAny ? 1 : 0);
  if (kind == ExprKind::kIsNotNegative) return {line.value >= 0 ? 1 : 0, 0, StepsOnItsSide(line)};
  if (kind == ExprKind::kIsZero) return IsZero(line);
  if (kind == ExprKind::kIsNotZero) return Sum({1}, IsZero(line), -1);
  if (kind == ExprKind::kSum) line = Sum({step.expr->constant}, line, step.expr->coefficients[0]);
  for (size_t i = 1; i < step.operands.size(); ++i) {
    const Line& next = lines_[step.operands[i]];
    if (kind == ExprKind::kSum) line = Sum(line, next, step.expr->coefficients[i]);
    if (kind == ExprKind::kProduct) line = Product(line, next);
    if (kind == ExprKind::kFloorDiv) line = Quotient(line, next, period);
    if (kind != ExprKind::kMin && kind != ExprKind::kMax) continue;
    const Line lead = kind == ExprKind::kMax ? Sum(line, next, -1) : Sum(next, line, -1);
    if (lead.value < 0) line = next;
    line.steps = StepsOnItsSide(lead);
  }
  return line;
}

}  // namespace irtrace::ir
