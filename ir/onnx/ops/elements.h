// Helps a definition to evaluate its result, after it has given the shape.

#ifndef IRTRACE_IR_ONNX_OPS_ELEMENTS_H_
#define IRTRACE_IR_ONNX_OPS_ELEMENTS_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "irtrace/ir/onnx/ops/op.h"

namespace irtrace::onnx {

// The dims of a result whose elements are few enough to keep, and are not none.
std::optional<Ints> SmallShape(Op& op, size_t output = 0);

int64_t CountOf(std::span<const int64_t> dims);
Ints StridesOf(std::span<const int64_t> dims);

// Reads operand `i` at `start` plus the sum of index times stride, for each index into `dims`.
Elements Strided(const Op& op, size_t i, std::span<const int64_t> dims, int64_t start,
                 std::span<const int64_t> strides);

// The elements of operand `i`, broadcast to `dims`. Those that are not known are unknown.
Elements Stretched(const Op& op, size_t i, std::span<const int64_t> dims);

// `size` as an element of an integer type, or an unknown one if it does not fit.
Element ElementOf(ir::DType dtype, const Size& size);

void GiveElements(Op& op, Elements elements, size_t output = 0);

// The result has the elements of operand 0, in their order.
void KeepElements(Op& op);

// The least and the greatest of some integers.
struct Span {
  Size least;
  Size greatest;
};

std::optional<Span> SpanOf(const Op& op, size_t i);
// One for each place on the operand's last axis, or none.
std::vector<Span> ColumnsOf(const Op& op, size_t i);

// For an integer result whose elements are not kept: one span, or one for each column.
void GiveSpans(Op& op, std::span<const Span> spans);

// The result holds each element of operand 0 and no other, unless it is empty. With
// `same_columns`, each stays in its place on the last axis if that keeps its size.
void KeepSpans(Op& op, bool same_columns);

}  // namespace irtrace::onnx

#endif  // IRTRACE_IR_ONNX_OPS_ELEMENTS_H_
