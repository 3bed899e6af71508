#include "irtrace/ir/graph/polynomial.h"

#include <algorithm>
#include <numeric>

namespace irtrace::ir {
namespace {

// Ranges are doubles, which are exact up to about here.
constexpr int64_t kMaxCoefficient = int64_t{1} << 52;
constexpr size_t kMaxDivisionSteps = 32;

using Term = Polynomial::Term;

uint32_t IdOf(Expr expr) { return expr.symbolic() ? expr->id : UINT32_MAX; }

// Adds a * b to `sum`, unless the result is too large.
bool AddProduct(int64_t& sum, int64_t a, int64_t b) {
  int64_t result = 0;
  if (__builtin_mul_overflow(a, b, &result) || __builtin_add_overflow(result, sum, &result) ||
      result > kMaxCoefficient || result < -kMaxCoefficient) {
    return false;
  }
  sum = result;
  return true;
}

Expr MonomialOf(Exprs factors) {
  std::ranges::sort(factors, {}, IdOf);
  const auto repeats_condition = [](Expr a, Expr b) { return a == b && a->is_condition(); };
  factors.erase(std::ranges::unique(factors, repeats_condition).begin(), factors.end());
  if (factors.size() <= 1) return factors.empty() ? 1 : factors[0];
  return factors[0]->pool->Intern({.kind = ExprKind::kProduct, .operands = factors});
}

// Unknown unless `monomial` has all the factors of `divisor`.
Expr Without(Expr monomial, Expr divisor) {
  Exprs rest(FactorsOf(monomial).begin(), FactorsOf(monomial).end());
  for (const Expr factor : FactorsOf(divisor)) {
    const auto* const found = std::ranges::find(rest, factor);
    if (found == rest.end()) return {};
    rest.erase(found);
  }
  return MonomialOf(rest);
}

// The greatest by degree and then by factors, an order which multiplying keeps.
const Term& Leading(const Polynomial& polynomial) {
  return *std::ranges::max_element(polynomial.terms, [](const Term& a, const Term& b) {
    const auto x = FactorsOf(a.monomial);
    const auto y = FactorsOf(b.monomial);
    return x.size() != y.size() ? x.size() < y.size()
                                : std::ranges::lexicographical_compare(x, y, {}, IdOf, IdOf);
  });
}

}  // namespace

void SortUnique(Exprs& exprs) {
  std::ranges::sort(exprs, {}, [](Expr expr) { return std::pair(IdOf(expr), expr.number()); });
  exprs.erase(std::ranges::unique(exprs).begin(), exprs.end());
}

void Polynomial::Add(Expr expr, int64_t times) {
  const auto add = [&](Expr monomial, int64_t coefficient) {
    auto* term = std::ranges::lower_bound(terms, monomial->id, {},
                                          [](const Term& each) { return each.monomial->id; });
    if (term == terms.end() || term->monomial != monomial) term = terms.insert(term, {monomial});
    unknown |= !AddProduct(term->coefficient, coefficient, times);
    if (term->coefficient == 0) terms.erase(term);
  };
  if (!expr.symbolic()) {
    unknown |= expr.unknown() || !AddProduct(constant, expr.number(), times);
  } else if (expr->kind == ExprKind::kSum) {
    unknown |= !AddProduct(constant, expr->constant, times);
    for (size_t i = 0; i < expr->operands.size(); ++i)
      add(expr->operands[i], expr->coefficients[i]);
  } else {
    add(expr, 1);
  }
}

Expr Polynomial::ToExpr() const {
  if (unknown || constant > kMaxCoefficient || constant < -kMaxCoefficient) return {};
  if (terms.empty()) return constant;
  if (terms.size() == 1 && terms[0].coefficient == 1 && constant == 0) return terms[0].monomial;
  Exprs operands;
  absl::InlinedVector<int64_t, 4> coefficients;
  for (const Term& term : terms) {
    operands.push_back(term.monomial);
    coefficients.push_back(term.coefficient);
  }
  return operands[0]->pool->Intern({ExprKind::kSum, constant, operands, coefficients});
}

int64_t Polynomial::Content() const {
  int64_t content = 0;
  for (const Term& term : terms) content = std::gcd(content, term.coefficient);
  return content;
}

void Polynomial::DivideBy(int64_t divisor) {
  for (Term& term : terms) term.coefficient /= divisor;
  constant = FloorDiv(constant, divisor).number();
}

Expr Polynomial::TakeCommonFactor() {
  if (constant != 0 || terms.empty()) return {};
  const Expr first = terms[0].monomial;
  for (const Expr factor : FactorsOf(first)) {
    const auto has_it = [&](const Term& term) {
      return std::ranges::count(FactorsOf(term.monomial), factor) > 0;
    };
    if (!std::ranges::all_of(terms, has_it)) continue;
    Polynomial rest;
    for (const Term& term : terms) rest.Add(Without(term.monomial, factor), term.coefficient);
    *this = std::move(rest);
    return factor;
  }
  return {};
}

Expr Linear(std::span<const Expr> terms, std::span<const int64_t> coefficients) {
  Polynomial sum;
  for (size_t i = 0; i < terms.size(); ++i) sum.Add(terms[i], coefficients[i]);
  return sum.ToExpr();
}

Expr Multiply(Expr a, Expr b) {
  if (a == 0 || b == 1) return a;
  if (b == 0 || a == 1) return b;
  if (a.unknown() || b.unknown()) return {};
  const Polynomial left(a);
  const Polynomial right(b);
  if (left.terms.size() * right.terms.size() > kMaxExprWeight) return a->pool->NewSymbol({});
  Polynomial product;
  product.unknown = left.unknown || right.unknown;
  product.Add(a, right.constant);
  for (const Term& y : right.terms) {
    Exprs factors;
    for (const Term& x : left.terms) {
      factors.assign(FactorsOf(x.monomial).begin(), FactorsOf(x.monomial).end());
      factors.insert(factors.end(), FactorsOf(y.monomial).begin(), FactorsOf(y.monomial).end());
      const Expr coefficient = Expr(x.coefficient) * y.coefficient;
      product.Add(coefficient.unknown() ? Expr() : MonomialOf(factors), coefficient.number());
    }
    const Expr coefficient = Expr(left.constant) * y.coefficient;
    product.Add(coefficient.unknown() ? Expr() : y.monomial, coefficient.number());
  }
  return product.ToExpr();
}

Expr DivideExactly(Expr a, Expr b) {
  if (a.unknown() || b.unknown() || b == 0) return {};
  if (a == b) return 1;
  if (a.is_number() && b.is_number()) return Mod(a, b) == 0 ? FloorDiv(a, b) : Expr();
  Polynomial rest(a);
  const Polynomial divisor(b);
  if (rest.unknown || divisor.unknown) return {};
  if (b.is_number()) {
    if (rest.Content() % b.number() != 0 || rest.constant % b.number() != 0) return {};
    rest.DivideBy(b.number());
    return rest.ToExpr();
  }
  const Term& lead = Leading(divisor);
  Expr quotient = 0;
  for (size_t step = 0; step < kMaxDivisionSteps && !rest.terms.empty() && !rest.unknown; ++step) {
    const Term& top = Leading(rest);
    if (top.coefficient % lead.coefficient != 0) return {};
    const Expr part = Without(top.monomial, lead.monomial) * (top.coefficient / lead.coefficient);
    quotient = quotient + part;
    rest.Add(part * b, -1);
  }
  return !rest.unknown && rest.terms.empty() && rest.constant == 0 ? quotient : Expr();
}

}  // namespace irtrace::ir
