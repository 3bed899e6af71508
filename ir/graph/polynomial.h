// An expression taken apart into its terms, for the files that give expressions their canonical
// form.

#ifndef IRTRACE_IR_GRAPH_POLYNOMIAL_H_
#define IRTRACE_IR_GRAPH_POLYNOMIAL_H_

#include <cstdint>
#include <span>

#include "absl/container/inlined_vector.h"
#include "irtrace/ir/graph/expr.h"

namespace irtrace::ir {

using Exprs = absl::InlinedVector<Expr, 4>;

struct Polynomial {
  struct Term {
    // Neither a sum nor a number.
    Expr monomial;
    int64_t coefficient = 0;
  };

  Polynomial() = default;
  explicit Polynomial(Expr expr) { Add(expr, 1); }

  void Add(Expr expr, int64_t times);
  Expr ToExpr() const;

  // The greatest divisor of the terms' coefficients, or 0 if there is no term.
  int64_t Content() const;
  // Divides the coefficients, which `divisor` divides, and rounds the constant down.
  void DivideBy(int64_t divisor);
  // Takes out one factor that all terms have, if there is no constant. Unknown if there is none.
  Expr TakeCommonFactor();

  // By the ids of their monomials.
  absl::InlinedVector<Term, 4> terms;
  int64_t constant = 0;
  // Something unknown or too large was added.
  bool unknown = false;
};

// The factors of a monomial, by their ids. It must outlive the result.
inline std::span<const Expr> FactorsOf(const Expr& monomial) {
  return monomial.is(ExprKind::kProduct) ? monomial->operands : std::span(&monomial, 1);
}

// Whether it is a // N, for a number N.
inline bool IsDividedByNumber(Expr expr) {
  return expr.is(ExprKind::kFloorDiv) && expr->operands[1].is_number();
}

// Sorts by id, with numbers last, and removes what is repeated.
void SortUnique(Exprs& exprs);

}  // namespace irtrace::ir

#endif  // IRTRACE_IR_GRAPH_POLYNOMIAL_H_
