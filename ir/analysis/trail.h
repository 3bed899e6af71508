// Traces a size, a value or an element type back to the input, weight or constant that it came
// from.

#ifndef IRTRACE_IR_ANALYSIS_TRAIL_H_
#define IRTRACE_IR_ANALYSIS_TRAIL_H_

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "irtrace/diag/report.h"
#include "irtrace/ir/graph/activation.h"
#include "irtrace/ir/graph/operator.h"

namespace irtrace::ir {

struct Trail {
  struct Step {
    Value value;
    // Which fact about the value. `operand` is unused.
    Culprit fact;
  };

  // The failing node's operand, as that node names it.
  const Node* operand = nullptr;
  // From that operand back to where the fact begins. Never empty.
  std::vector<Step> steps;

  const Step& origin() const { return steps.back(); }
};

// Empty if the operand has no such fact.
std::optional<Trail> Follow(TypePool& types, Value failed, const Culprit& culprit);

// The conflict, such as "5 against 7", if the trails pin it on one cause: a fact that runs into a
// weight, or that arrives unchanged at a fixed size. Empty otherwise, as where two inputs disagree
// and either may be the wrong one.
std::string SingleCause(const TypePool& types, std::span<const Trail> trails);

// Names the sizes of inputs that the trails begin at, if there are any and no weight takes part.
// Faults for which that is the same are mended together.
std::string InputsAtFault(std::span<const Trail> trails);

// One line for each trail, with the nodes that changed its fact:
//
//   input x has 30 on axis 2 -> MaxPool (model.py:29) 15 -> axis 2 of relu_1
Note Describe(const TypePool& types, std::span<const Trail> trails);

// Whether a constant looks like a learned value: it is large, or is named like a module's.
bool IsWeight(const Node& node);

}  // namespace irtrace::ir

#endif  // IRTRACE_IR_ANALYSIS_TRAIL_H_
