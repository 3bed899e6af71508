// Which operand an ONNX operator takes a size or a value of its result from. This only guides the
// explanation of a fault, and never decides whether there is one.

#ifndef IRTRACE_IR_ONNX_OPS_FACT_SOURCES_H_
#define IRTRACE_IR_ONNX_OPS_FACT_SOURCES_H_

#include <optional>

#include "irtrace/ir/graph/operator.h"
#include "irtrace/ir/onnx/ops/op_view.h"

namespace irtrace::onnx {

// `equal` is an operand's fact that is the same and in the same place, if there is one.
std::optional<ir::Culprit> SourceOfFact(const OpView& op, const ir::Culprit& fact,
                                        const ir::Type& output,
                                        const std::optional<ir::Culprit>& equal);

}  // namespace irtrace::onnx

#endif  // IRTRACE_IR_ONNX_OPS_FACT_SOURCES_H_
