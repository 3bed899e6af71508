// ONNX's operators for the analyzer.
//
// A node is checked against its schema, then by the table in checks/, and is then given to
// libonnx's inference. Sizes that that leaves open are filled in, and small results are evaluated.

#ifndef IRTRACE_IR_ONNX_OPS_DIALECT_H_
#define IRTRACE_IR_ONNX_OPS_DIALECT_H_

#include "irtrace/ir/graph/operator.h"

namespace irtrace::onnx {

// For text that names no opset. It never changes, so that such files keep their meaning.
inline constexpr int64_t kDefaultOpset = 20;

// Thread-safe.
const ir::Dialect& OnnxDialect();

}  // namespace irtrace::onnx

#endif  // IRTRACE_IR_ONNX_OPS_DIALECT_H_
