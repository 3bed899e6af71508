// Arithmetic on single elements, as onnxruntime's kernels do it. An integer may be an expression,
// and a float an expression over a number, since exporters compute sizes with both.

#ifndef IRTRACE_IR_ONNX_OPS_ARITHMETIC_H_
#define IRTRACE_IR_ONNX_OPS_ARITHMETIC_H_

#include <cstdint>

#include "irtrace/ir/graph/type.h"
#include "irtrace/ir/onnx/ops/op.h"

namespace irtrace::onnx {

enum class Binary : uint8_t {
  kNone,
  kAdd,
  kSub,
  kMul,
  kDiv,
  // With the sign of the divisor, and with that of the dividend.
  kMod,
  kRemainder,
  kPow,
  kMin,
  kMax,
  kAnd,
  kOr,
  // These give a bool.
  kEqual,
  kNotEqual,
  kLess,
  kLessOrEqual,
  kGreater,
  kGreaterOrEqual,
};

enum class Unary : uint8_t {
  kNeg,
  kNot,
  kAbs,
  kSign,
  kRelu,
  kFloor,
  kCeil,
  kRound,
  kSqrt,
  kReciprocal
};

// `dtype` is that of the operands. The result is unknown where it cannot be computed exactly.
Element Apply(ir::TypePool& types, Binary op, ir::DType dtype, const Element& a, const Element& b);
Element Apply(ir::TypePool& types, Unary op, ir::DType dtype, const Element& a);
Element Convert(ir::TypePool& types, ir::DType from, ir::DType to, const Element& a);

// Whether a float is taken for a fraction that floats can hold, as 3/4 and unlike 1/10.
bool IsBinaryFraction(const ir::TypePool& types, const Element& a);

// `size` times `scale`, multiplied as floats and rounded down.
Size Scaled(const Size& size, float scale);

}  // namespace irtrace::onnx

#endif  // IRTRACE_IR_ONNX_OPS_ARITHMETIC_H_
