#include "irtrace/ir/graph/substitution.h"

#include <algorithm>

#include "irtrace/ir/graph/polynomial.h"

namespace irtrace::ir {

Expr Substitution::operator()(Expr expr) {
  if (!expr.symbolic()) return expr;
  if (const auto found = done_.find(expr); found != done_.end()) return found->second;
  Exprs parts;
  for (const Expr part : PartsOf(*expr)) parts.push_back((*this)(part));
  const bool same = expr->kind != ExprKind::kBroadcast && std::ranges::equal(parts, expr->operands);
  return done_[expr] = same ? expr : Rebuild(*expr, parts);
}

void AddSymbolsOf(Expr expr, std::vector<Expr>& symbols) {
  if (!expr.symbolic()) return;
  if (expr->only_symbol == nullptr) {
    for (const Expr part : PartsOf(*expr)) AddSymbolsOf(part, symbols);
  } else if (std::ranges::count(symbols, Expr(*expr->only_symbol)) == 0) {
    symbols.emplace_back(*expr->only_symbol);
  }
}

bool Mentions(Expr expr, Expr symbol) {
  if (!expr.symbolic()) return false;
  if (expr->only_symbol != nullptr) return expr->only_symbol == &*symbol;
  return std::ranges::any_of(PartsOf(*expr), [&](Expr part) { return Mentions(part, symbol); });
}

}  // namespace irtrace::ir
