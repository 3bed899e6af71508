// An operator's schema in libonnx: what it accepts, and its own inference.

#ifndef IRTRACE_IR_ONNX_OPS_SCHEMA_H_
#define IRTRACE_IR_ONNX_OPS_SCHEMA_H_

#include <memory>
#include <optional>

#include "irtrace/ir/graph/operator.h"

namespace irtrace::onnx {

class Schema {
 public:
  // `op` outlives the schema.
  explicit Schema(const ir::Operator& op);
  ~Schema();

  // Why there is no schema, if there is none. The rule is kUncheckedOperator where that is no
  // error.
  const std::optional<ir::Fault>& absence() const { return absence_; }

  // Checks the attributes, the counts of operands and results, and the operands' element types.
  std::optional<ir::Fault> CheckSignature(const ir::Inference& inference) const;

  // Runs libonnx's inference for one node. The result is unknown if an operand has no element type.
  const ir::Type* Infer(ir::Inference& inference) const;

 private:
  struct Definition;

  std::optional<ir::Fault> absence_;
  std::unique_ptr<Definition> definition_;
};

}  // namespace irtrace::onnx

#endif  // IRTRACE_IR_ONNX_OPS_SCHEMA_H_
