// Sizes that follow from the specification, but that libonnx's inference leaves unknown.

#ifndef IRTRACE_IR_ONNX_OPS_REFINE_H_
#define IRTRACE_IR_ONNX_OPS_REFINE_H_

#include <optional>
#include <string_view>

#include "irtrace/ir/onnx/ops/op_view.h"

namespace irtrace::onnx {

struct Refiner {
  std::string_view operators;
  // The dims of the first result, as far as they are known.
  std::optional<Ints> (*dims)(const OpView& op);
  // libonnx can give a wrong size, so these replace its own. Otherwise they only fill its gaps.
  bool overrules = false;
};

// Null for most operators.
const Refiner* FindRefiner(std::string_view op);

}  // namespace irtrace::onnx

#endif  // IRTRACE_IR_ONNX_OPS_REFINE_H_
