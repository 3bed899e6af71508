// An expression as text. Its printed form must have the same values, its range must hold them, and
// the solver must agree with them.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "irtrace/ir/analysis/sizes/solver.h"
#include "irtrace/ir/graph/expr_text.h"
#include "irtrace/tools/fuzz/require.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  namespace ir = irtrace::ir;
  using irtrace::fuzz::Require;
  ir::ExprPool pool;
  const ir::Expr expr =
      ir::ParseExpr({reinterpret_cast<const char*>(data), std::min<size_t>(size, 200)}, pool);
  const std::string text = ToString(expr);
  if (text == "?") return 0;
  const ir::Expr again = ir::ParseExpr(text, pool);
  bool has_zero = false;
  std::vector<ir::Expr> symbols;
  AddSymbolsOf(expr, symbols);
  for (int64_t trial = 0; trial < 8; ++trial) {
    ir::Assignment sizes;
    for (const ir::Expr symbol : symbols)
      sizes.emplace_back(symbol, 1 + (trial * (2 * std::ssize(sizes) + 3)) % 11);
    // It has none where it divides by 0 or overflows.
    const ir::Expr value = ValueAt(expr, sizes);
    if (!value.is_number()) continue;
    const ir::Expr printed = ValueAt(again, sizes);
    Require(!printed.is_number() || printed == value, "the text has another value");
    Require(RangeOf(expr).Holds(static_cast<double>(value.number())), "the range lacks a value");
    has_zero |= value == 0;
  }
  // A search that fails takes a thousand times as long as the rest, so few inputs get one.
  if (!has_zero && size % 64 != 0) return 0;
  const bool impossible = ir::Solver().Solve({Equal(expr, 0)}).impossible();
  Require(!has_zero || !impossible, "the solver rules out a solution");
  return 0;
}
