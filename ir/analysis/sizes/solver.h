// Finds sizes at which conditions hold, or shows that there are none.
//
// The conditions of one symbol are solved exactly. Those of several are reduced to such, by solving
// equations for a symbol, by taking cases apart and by halving ranges. Where that is not enough,
// some sizes are tried, which can find a solution but not rule one out.

#ifndef IRTRACE_IR_ANALYSIS_SIZES_SOLVER_H_
#define IRTRACE_IR_ANALYSIS_SIZES_SOLVER_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "absl/container/node_hash_map.h"
#include "irtrace/ir/analysis/sizes/size_set.h"
#include "irtrace/ir/graph/expr.h"
#include "irtrace/ir/graph/substitution.h"

namespace irtrace::ir {

// A solver takes this many cases apart in all, and then answers kUnknown. So many nodes evaluated
// for the sizes of one symbol count as a case.
inline constexpr size_t kMaxCases = 20'000;
inline constexpr size_t kWorkOfACase = 500;

using Conditions = std::vector<Expr>;

// A size for each of some symbols.
using Assignment = std::vector<std::pair<Expr, int64_t>>;

// A symbol that has no size takes the least of its range.
int64_t SizeOf(const Assignment& sizes, Expr symbol);
Expr ValueAt(Expr expr, const Assignment& sizes);

Conditions With(Conditions conditions, std::initializer_list<Expr> more);

struct Solution {
  enum class Status : uint8_t { kNone, kUnknown, kFound };

  bool found() const { return status == Status::kFound; }
  bool impossible() const { return status == Status::kNone; }

  Status status = Status::kUnknown;
  // Small ones.
  Assignment sizes;
};

// If `condition` is an equation that gives one of its symbols, that symbol and what it equals.
// `allowed` says which may be solved for.
template <typename Allowed>
std::optional<std::pair<Expr, Expr>> SolvedFor(Expr condition, Allowed allowed) {
  if (!condition.is(ExprKind::kIsZero) || !condition->operands[0].is(ExprKind::kSum))
    return std::nullopt;
  const Expr sum = condition->operands[0];
  std::optional<std::pair<Expr, Expr>> best;
  for (size_t i = 0; i < sum->operands.size(); ++i) {
    const Expr symbol = sum->operands[i];
    const int64_t times = sum->coefficients[i];
    if (!symbol.is(ExprKind::kSymbol) || (times != 1 && times != -1) || !allowed(symbol)) continue;
    const Expr value = symbol - sum * times;
    if (!Mentions(value, symbol) && (!best || RangeOf(value).least >= RangeOf(best->second).least))
      best = {symbol, value};
  }
  return best;
}

// A symbol that takes only the sizes of a set's hull, as `offset + step * count`, where `count` is
// a new symbol.
struct Narrowing {
  Narrowing(Expr of, const SizeSet& sizes);

  // False if the hull is all of the symbol's range.
  bool narrows = false;
  Expr symbol;
  Expr count;
  int64_t step = 1;
  Expr value;
};

// Conditions have no kBroadcast. Not thread-safe.
class Solver {
 public:
  Solution Solve(const Conditions& given);

  // Lets it take at least so many more cases apart, whatever earlier questions have used up.
  void Allow(size_t cases) { cases_ = std::min(cases_, kMaxCases - cases); }

  // Only if that is proved.
  bool Implies(const Conditions& given, Expr condition);

  // Of those conditions that have no other symbol. It lasts as long as the solver.
  const SizeSet& SizesOf(Expr symbol, const Conditions& conditions);

 private:
  Solution SolveLinked(const Conditions& conditions, const std::vector<Expr>& symbols);
  Solution SolveAfter(const Conditions& conditions,
                      std::span<const std::pair<Expr, Expr>> replaced);
  Solution SolveEither(std::span<const Conditions> cases);
  Solution Search(const Conditions& conditions, const std::vector<Expr>& symbols);

  size_t cases_ = 0;
  size_t depth_ = 0;
  // The symbol comes last.
  absl::node_hash_map<Conditions, SizeSet> sets_;
};

// The innermost min, max or condition within the arithmetic of `expr`, if it has one.
Expr FirstChoiceIn(Expr expr);

}  // namespace irtrace::ir

#endif  // IRTRACE_IR_ANALYSIS_SIZES_SOLVER_H_
