// The operators of ONNX and onnxruntime, for the analyzer. A node is held to its signature, and
// then given to its definition.

#ifndef IRTRACE_IR_ONNX_OPS_DIALECT_H_
#define IRTRACE_IR_ONNX_OPS_DIALECT_H_

#include <cstdint>

#include "irtrace/ir/graph/operator.h"

namespace irtrace::onnx {

// For text that names no opset. It never changes, so that such files keep their meaning.
inline constexpr int64_t kDefaultOpset = 20;

// With `needs_kernels`, a node also fails if onnxruntime's CPU provider cannot run it. Thread-safe.
const ir::Dialect& OnnxDialect(bool needs_kernels = false);

}  // namespace irtrace::onnx

#endif  // IRTRACE_IR_ONNX_OPS_DIALECT_H_
