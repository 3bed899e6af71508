// The conditions that an analysis has kept, with the branches that they lie in.

#ifndef IRTRACE_IR_ANALYSIS_SIZES_REQUIREMENTS_H_
#define IRTRACE_IR_ANALYSIS_SIZES_REQUIREMENTS_H_

#include <span>
#include <string>
#include <vector>

#include "irtrace/ir/analysis/sizes/solver.h"
#include "irtrace/ir/graph/activation.h"

namespace irtrace::ir {

struct Requirement {
  Expr either() const { return Or(holds, broadcasts); }

  // As in Condition. It also holds where sizes keep its branch from running.
  Expr holds;
  Expr broadcasts = 0;
  const Node* node = nullptr;
  // The innermost, if it lies in one.
  std::string branch;
};

struct Requirements {
  // In the order of the program. No two are the same.
  std::vector<Requirement> binding;
  // Those of branches that the caller can avoid.
  std::vector<Requirement> avoidable;
  // The nodes with a condition on more than the inputs' sizes, or on an expression that grew too
  // large.
  std::vector<const Node*> undecided;
};

// `symbols` are those of the inputs.
Requirements RequirementsOf(const Analysis& analysis, std::span<const Expr> symbols);

// With `broadcasting`, each may also hold because a size of 1 broadcasts.
Conditions ConditionsOf(std::span<const Requirement> requirements, bool broadcasting = true);

}  // namespace irtrace::ir

#endif  // IRTRACE_IR_ANALYSIS_SIZES_REQUIREMENTS_H_
