// Joins operands along an axis, for the operators that do so.

#ifndef IRTRACE_IR_ONNX_OPS_JOINING_H_
#define IRTRACE_IR_ONNX_OPS_JOINING_H_

#include <cstdint>
#include <optional>
#include <span>

#include "irtrace/ir/onnx/ops/op.h"

namespace irtrace::onnx {

// The shape of these shapes, which have one rank, joined along an axis within it.
Sizes JoinShapes(Op& op, std::span<const Sizes> shapes, int64_t axis);

// The same for operands, along the attribute `axis`. Returns that axis if it gave a shape.
std::optional<int64_t> GiveJoined(Op& op, std::span<const size_t> operands);

}  // namespace irtrace::onnx

#endif  // IRTRACE_IR_ONNX_OPS_JOINING_H_
