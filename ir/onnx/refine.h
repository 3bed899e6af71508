// Sizes that follow from the specification, but that libonnx's inference leaves unknown.

#ifndef IRTRACE_IR_ONNX_REFINE_H_
#define IRTRACE_IR_ONNX_REFINE_H_

#include <optional>
#include <string_view>

#include "irtrace/ir/onnx/op_view.h"

namespace irtrace::onnx {

// The dims of the first result, as far as they are known. They only fill gaps in what libonnx gave.
using Refiner = std::optional<Ints> (*)(const OpView& op);

// Null for most operators.
Refiner FindRefiner(std::string_view op);

// Whether libonnx can give the operator a wrong size, so that the refiner's replace its own.
inline bool OverrulesSchema(std::string_view op) { return op == "Einsum"; }

}  // namespace irtrace::onnx

#endif  // IRTRACE_IR_ONNX_REFINE_H_
