// Holds a node to its operator's signature.

#ifndef IRTRACE_IR_ONNX_OPS_SIGNATURE_CHECK_H_
#define IRTRACE_IR_ONNX_OPS_SIGNATURE_CHECK_H_

#include <cstddef>

#include "irtrace/ir/onnx/ops/op.h"
#include "irtrace/ir/onnx/ops/signature.h"

namespace irtrace::onnx {

// Leaves out the subgraphs, which come last.
size_t CountInputs(const Op& op, const Signature& signature);

// Checks the counts, the attributes and the operands' types, and gives each result the element type
// that they imply.
void CheckInputs(Op& op, const Signature& signature);

// Checks the element types that the definition has chosen.
void CheckOutputs(Op& op, const Signature& signature);

}  // namespace irtrace::onnx

#endif  // IRTRACE_IR_ONNX_OPS_SIGNATURE_CHECK_H_
