// The operators that exporters build long lists of indices with.

#include <algorithm>
#include <cstdint>

#include "irtrace/ir/onnx/ops/evaluate.h"
#include "irtrace/ir/onnx/read/operator_table.h"

namespace irtrace::onnx {
namespace {

using ir::Extremes;
using ir::ExtremesOf;
using Known = std::optional<Extremes>;

Extremes Covering(const Known& so_far, Extremes more) {
  if (!so_far) return more;
  return {std::min(so_far->least, more.least), std::max(so_far->greatest, more.greatest)};
}

Known OfConcat(const OpView& op) {
  Known all;
  for (size_t i = 0; i < op.count(); ++i) {
    if (op.At(i).size() == 0) continue;
    const Known part = ExtremesOf(op.At(i));
    if (!part) return std::nullopt;
    all = Covering(all, *part);
  }
  return all;
}

Known OfRange(const OpView& op, int64_t size) {
  const Known start = ExtremesOf(op.At(0));
  const Known step = ExtremesOf(op.At(2));
  int64_t last = 0;
  if (!start || !step || __builtin_mul_overflow(step->least, size - 1, &last) ||
      __builtin_add_overflow(start->least, last, &last)) {
    return std::nullopt;
  }
  return Covering(start, {last, last});
}

Known OfArithmetic(const OpView& op, int64_t size) {
  const Known a = ExtremesOf(op.At(0));
  const Known b = ExtremesOf(op.At(1));
  if (!a || !b || op.version() < 7) return std::nullopt;
  // The operands' extremes must meet: one operand is uniform, or broadcasting forms every pair.
  const bool all_pairs =
      ir::Product(Ints{op.At(0).size().value_or(0), op.At(1).size().value_or(0)}) == size;
  if (a->least != a->greatest && b->least != b->greatest && !all_pairs) return std::nullopt;
  Known all;
  for (const int64_t x : {a->least, a->greatest}) {
    for (const int64_t y : {b->least, b->greatest}) {
      int64_t value = 0;
      const bool overflows = op.name() == "Add"   ? __builtin_add_overflow(x, y, &value)
                             : op.name() == "Sub" ? __builtin_sub_overflow(x, y, &value)
                                                  : __builtin_mul_overflow(x, y, &value);
      if (overflows) return std::nullopt;
      all = Covering(all, {value, value});
    }
  }
  return all;
}

Known OfOperator(const OpView& op, int64_t size) {
  const std::string& name = op.name();
  if (IsOneOf(name,
              "Identity Reshape Squeeze Unsqueeze Flatten Transpose Expand Tile Cast CastLike"))
    return ExtremesOf(op.At(0));
  if (IsOneOf(name, "Add Sub Mul")) return OfArithmetic(op, size);
  if (name == "Concat") return OfConcat(op);
  if (name == "Range") return OfRange(op, size);
  const auto* fill =
      name == "ConstantOfShape" ? op.Attribute<ir::TensorAttribute>("value") : nullptr;
  return fill != nullptr ? ExtremesOf(*fill->tensor) : std::nullopt;
}

}  // namespace

Known EvaluateExtremes(const OpView& op, const ir::Type& result) {
  const bool narrow = result.dtype == ir::DType::kI32;
  if (!narrow && result.dtype != ir::DType::kI64) return std::nullopt;
  const Known known = OfOperator(op, result.size().value_or(0));
  const bool wraps = known && narrow && (known->least < INT32_MIN || known->greatest > INT32_MAX);
  return wraps ? std::nullopt : known;
}

}  // namespace irtrace::onnx
