// Puts expressions in the place of others, and simplifies what comes of it.
//
//   Substitution sizes;
//   sizes.Bind(height, 30);
//   Expr rows = sizes(half_height);   // 15

#ifndef IRTRACE_IR_GRAPH_SUBSTITUTION_H_
#define IRTRACE_IR_GRAPH_SUBSTITUTION_H_

#include <vector>

#include "absl/container/flat_hash_map.h"
#include "irtrace/ir/graph/expr.h"

namespace irtrace::ir {

class Substitution {
 public:
  // Bind everything before the first use. `from` is symbolic, and is mostly a symbol.
  void Bind(Expr from, Expr to) { done_[from] = to; }

  // Even with nothing bound, the result has no kBroadcast.
  Expr operator()(Expr expr);

 private:
  absl::flat_hash_map<Expr, Expr> done_;
};

// Adds those symbols of `expr` that `symbols` lacks, in the order in which it has them.
void AddSymbolsOf(Expr expr, std::vector<Expr>& symbols);

bool Mentions(Expr expr, Expr symbol);

}  // namespace irtrace::ir

#endif  // IRTRACE_IR_GRAPH_SUBSTITUTION_H_
