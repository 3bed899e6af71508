// Computes the elements of small tensors, so that computed shapes are known. Analysis and constant
// folding both get their values from here.
//
// An element may be known as a symbol only, or not at all, and the others are computed all the
// same. Integer arithmetic that would overflow gives an unknown element.

#ifndef IRTRACE_IR_ONNX_OPS_EVALUATE_H_
#define IRTRACE_IR_ONNX_OPS_EVALUATE_H_

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "irtrace/ir/graph/type.h"
#include "irtrace/ir/onnx/ops/op_view.h"

namespace irtrace::onnx {

using Scalars = std::vector<ir::Scalar>;

// The elements of result `output`, whose shape is known and small. Any other count than its size
// means that they are not known.
using Evaluator = Scalars (*)(const OpView& op, std::span<const ir::Type* const> results,
                              size_t output);

// The extremes of an integer result of known size whose elements are not kept, where they follow
// from the operands'.
std::optional<ir::Extremes> EvaluateExtremes(const OpView& op, const ir::Type& result);

// Null for an operator whose values are never computed.
Evaluator FindEvaluator(std::string_view op);

// For evaluate.cc: the evaluators of elementwise operators and reductions.
Evaluator FindArithmetic(std::string_view op);

// The element of `operand` that each element of a result of shape `dims` reads when it is
// broadcast. All are unknown if the operand's are.
Scalars Broadcast(const ir::Type& operand, std::span<const ir::Dim> dims);

}  // namespace irtrace::onnx

#endif  // IRTRACE_IR_ONNX_OPS_EVALUATE_H_
