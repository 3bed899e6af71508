// A picture of what feeds a failing node.

#ifndef IRTRACE_IR_ANALYSIS_INPUT_DIAGRAM_H_
#define IRTRACE_IR_ANALYSIS_INPUT_DIAGRAM_H_

#include <span>

#include "irtrace/diag/report.h"
#include "irtrace/ir/analysis/trail.h"
#include "irtrace/ir/graph/activation.h"

namespace irtrace::ir {

// The failing node is the first. Its operands are shown, and then the nodes along the trails, with
// the dim that each trail follows marked on its edges.
Diagram InputDiagram(const TypePool& types, Value failed, std::span<const Trail> trails);

}  // namespace irtrace::ir

#endif  // IRTRACE_IR_ANALYSIS_INPUT_DIAGRAM_H_
