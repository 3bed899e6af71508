// Shortens expressions and requirements by what else is known to hold.

#ifndef IRTRACE_IR_ANALYSIS_SIZES_SIMPLIFIER_H_
#define IRTRACE_IR_ANALYSIS_SIZES_SIMPLIFIER_H_

#include <span>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "irtrace/ir/analysis/sizes/requirements.h"

namespace irtrace::ir {

// Uses only the bounds and the remainders of single symbols, which is quick.
class BoundsSimplifier {
 public:
  BoundsSimplifier(Solver& solver, std::span<const Expr> symbols, const Conditions& known);

  Expr operator()(Expr expr);

 private:
  Expr Restored(Expr expr);

  Substitution narrowed_;
  // By their counts.
  absl::flat_hash_map<Expr, Narrowing> narrowings_;
  absl::flat_hash_map<Expr, Expr> restored_;
};

// Takes out each min, max and comparison that `known` decides.
Expr WithoutSettledChoices(Solver& solver, const Conditions& known, Expr expr);

// The same requirement where `known` holds, in as few words as can be found.
Requirement Shortened(Solver& solver, const Conditions& known, Requirement requirement);

// A few requirements that together are the same as `given` where `known` holds. Those of one symbol
// come first, in the order of `symbols`.
std::vector<Requirement> Simplified(Solver& solver, std::span<const Expr> symbols,
                                    std::vector<Requirement> given, const Conditions& known = {});

}  // namespace irtrace::ir

#endif  // IRTRACE_IR_ANALYSIS_SIZES_SIMPLIFIER_H_
