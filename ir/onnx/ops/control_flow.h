// If, Loop, Scan and SequenceMap, whose subgraphs are their last operands. Each calls its subgraph
// through the analyzer, so that a failure inside shows on the eval stacks.

#ifndef IRTRACE_IR_ONNX_OPS_CONTROL_FLOW_H_
#define IRTRACE_IR_ONNX_OPS_CONTROL_FLOW_H_

#include <string_view>

#include "irtrace/ir/graph/operator.h"
#include "irtrace/ir/onnx/ops/op_view.h"

namespace irtrace::onnx {

using ControlFlow = const ir::Type* (*)(const OpView&, ir::Inference&);

// Null for any other operator.
ControlFlow FindControlFlow(std::string_view op);

}  // namespace irtrace::onnx

#endif  // IRTRACE_IR_ONNX_OPS_CONTROL_FLOW_H_
