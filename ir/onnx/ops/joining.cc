#include "irtrace/ir/onnx/ops/joining.h"

#include <algorithm>
#include <vector>

namespace irtrace::onnx {
namespace {

// A size that depends on data is taken not to be 0.
Claim IsEmpty(const Sizes& shape) {
  Claim empty = false;
  for (const Size& size : shape) {
    if (size.known() || (size.open() && size.expr->fresh == 0)) empty = empty || size == 0;
  }
  return empty;
}

}  // namespace

Sizes JoinShapes(Op& op, std::span<const Sizes> shapes, int64_t axis) {
  Sizes joined = shapes[0];
  Claim all_empty = IsEmpty(joined);
  for (const Sizes& shape : shapes.subspan(1)) {
    const Claim empty = IsEmpty(shape);
    for (int64_t each = 0; each < std::ssize(shape); ++each) {
      Size& size = joined[each];
      const Size& next = shape[each];
      if (each == axis) {
        size = size.is(0) ? next : size + next;
      } else if (size.expr != next.expr) {
        // onnxruntime does not compare the sizes of an operand that is empty.
        const Claim equal = size == next;
        Claim fits = equal || all_empty || empty;
        fits.open = equal.open;
        op.Require(fits, kConcatMismatch,
                   {"needs equal sizes off axis ", axis, ", but axis ", each, " is ", size, " and ",
                    next});
        const bool says_more =
            !size.known() && (next.known() || (!size.open() && !next.expr.unknown()));
        size = Select(empty, size, says_more ? next : Select(all_empty, next, size));
      }
    }
    all_empty = all_empty && empty;
  }
  return joined;
}

std::optional<int64_t> GiveJoined(Op& op, std::span<const size_t> operands) {
  const auto ranked = std::ranges::find_if(operands, [&](size_t i) { return op.Ranked(i); });
  if (ranked == operands.end()) return std::nullopt;
  std::vector<Sizes> shapes;
  for (const size_t i : operands) {
    op.SameRank(*ranked, i);
    shapes.push_back(op.Ranked(i) ? op.Shape(i) : Sizes(op.Rank(*ranked)));
  }
  const std::optional<int64_t> axis = op.Axis(*ranked, op.Int("axis", 1));
  if (op.failed()) return std::nullopt;
  op.Give(JoinShapes(op, shapes, *axis));
  return axis;
}

}  // namespace irtrace::onnx
