#include "irtrace/ir/onnx/ops/fact_sources.h"

#include <algorithm>

#include "irtrace/ir/onnx/read/operator_table.h"

namespace irtrace::onnx {
namespace {

using ir::Culprit;
using ir::Type;
using Part = Culprit::Part;
using Source = std::optional<Culprit>;

Source DimOf(const OpView& op, size_t operand, int64_t axis) {
  const std::optional<size_t> normal = NormalAxis(axis, std::ssize(op.At(operand).dims));
  return normal ? Source({operand, Part::kDim, *normal}) : std::nullopt;
}

// The axis of the first operand that holds `size`, nearest to `axis`.
Source SameSize(const OpView& op, ir::Dim size, int64_t axis) {
  for (int64_t distance = 0; distance <= std::max(op.Rank(0), axis); ++distance) {
    for (const int64_t each : {axis - distance, axis + distance}) {
      if (each >= 0 && each < op.Rank(0) && op.Dim(0, each) == size) return DimOf(op, 0, each);
    }
  }
  return std::nullopt;
}

// A size that merges or splits axes is followed through the last one that it can hold.
Source Regrouped(const OpView& op, const Type& output, int64_t axis) {
  if (const Source same = SameSize(op, output.dims[axis], axis)) return same;
  const std::optional<int64_t> after = ir::Product(output.dims.subspan(axis + 1));
  int64_t from = op.Rank(0) - 1;
  while (after && from > 0 &&
         ir::Product(op.At(0).dims.subspan(from)).value_or(INT64_MAX) <= *after)
    --from;
  return DimOf(op, 0, from);
}

// The element of a shape operand that gives the size, if it is stated there.
Source Stated(const OpView& op, size_t operand, const Type& output, int64_t axis) {
  const auto values = op.At(operand).values;
  const int64_t index = axis - std::ssize(output.dims) + std::ssize(values);
  if (index < 0 || index >= std::ssize(values) ||
      values[index] != ir::Scalar::OfDim(output.dims[axis]))
    return std::nullopt;
  return Culprit{operand, Part::kValue, static_cast<size_t>(index)};
}

Source OfGather(const OpView& op, int64_t axis) {
  const auto first = static_cast<int64_t>(NormalAxis(op.Int("axis", 0), op.Rank(0)).value_or(0));
  if (axis < first) return DimOf(op, 0, axis);
  return axis < first + op.Rank(1) ? DimOf(op, 1, axis - first)
                                   : DimOf(op, 0, axis - op.Rank(1) + 1);
}

Source OfDim(const OpView& op, const Type& output, int64_t axis, const Source& equal) {
  const std::string& name = op.name();
  const int64_t from_end = axis - std::ssize(output.dims);
  if (IsOneOf(name, "Conv ConvInteger DeformConv"))
    return axis == 1 ? DimOf(op, 1, 0) : DimOf(op, 0, axis);
  if (name == "ConvTranspose") return DimOf(op, axis == 1 ? 1 : 0, axis);
  if (name == "Gemm")
    return DimOf(op, axis, op.Int(axis == 0 ? "transA" : "transB", 0) != 0 ? 1 - axis : axis);
  if (IsOneOf(name, "MatMul MatMulInteger") && from_end >= -2)
    return DimOf(op, from_end == -1 ? 1 : 0, from_end);
  if (name == "Gather") return OfGather(op, axis);
  if (name == "Range") return Culprit{1, Part::kValue};
  if (name == "ConstantOfShape") return Stated(op, 0, output, axis);
  if (name == "Shape") return Culprit{0, Part::kShape};
  if (name == "Transpose") {
    const Ints order = op.IntList("perm");
    return DimOf(op, 0, axis < std::ssize(order) ? order[axis] : -1 - axis);
  }
  if (name == "Expand")
    return op.Dim(0, from_end) == output.dims[axis] ? DimOf(op, 0, from_end)
                                                    : Stated(op, 1, output, axis);
  if (const Source stated = IsOneOf(name, "Reshape Resize")
                                ? Stated(op, name == "Reshape" ? 1 : 3, output, axis)
                                : std::nullopt) {
    return stated;
  }
  if (IsOneOf(name, "Reshape Flatten")) return Regrouped(op, output, axis);
  if (name == "Slice" && op.Dim(0, axis) != output.dims[axis]) {
    const auto ends = op.At(2).values;
    const auto end = std::ranges::find(ends, ir::Scalar::OfDim(output.dims[axis]));
    if (end != ends.end()) return Culprit{2, Part::kValue, static_cast<size_t>(end - ends.begin())};
  }
  if (equal &&
      (equal->operand == 0 || op.Rank(0) != std::ssize(output.dims) || op.Dim(0, axis) == 1))
    return equal;
  return op.Rank(0) == std::ssize(output.dims) ? DimOf(op, 0, axis)
                                               : SameSize(op, output.dims[axis], axis);
}

Source OfValue(const OpView& op, const Type& output, size_t index, const Source& equal) {
  if (op.name() == "Shape") {
    const int64_t start = op.Int("start", 0);
    return DimOf(
        op, 0,
        std::max<int64_t>(start < 0 ? start + op.Rank(0) : start, 0) + static_cast<int64_t>(index));
  }
  if (op.name() == "Range") return Culprit{1, Part::kValue};
  if (op.name() == "Concat" && output.dims.size() == 1) {
    size_t operand = 0;
    for (; operand < op.count() && std::cmp_greater_equal(index, op.Dim(operand, 0)); ++operand)
      index -= op.Dim(operand, 0);
    return Culprit{operand, Part::kValue, index};
  }
  if (op.name() == "Gather" && op.Rank(0) == 1 && index < op.At(1).values.size()) {
    return Culprit{0, Part::kValue,
                   NormalAxis(op.At(1).values[index].as_int(), op.Dim(0, 0)).value_or(0)};
  }
  if (op.name() == "Where")
    return op.At(1).values.size() > index && op.At(1).values[index] == output.values[index]
               ? Culprit{1, Part::kValue, index}
               : Culprit{2, Part::kValue, index};
  if (equal) return equal;
  return op.At(0).values.empty() ? std::nullopt
                                 : Source({0, Part::kValue, index % op.At(0).values.size()});
}

}  // namespace

Source SourceOfFact(const OpView& op, const Culprit& fact, const Type& output,
                    const Source& equal) {
  switch (fact.part) {
    case Part::kDim:
      return OfDim(op, output, static_cast<int64_t>(fact.index), equal);
    case Part::kValue:
      return OfValue(op, output, fact.index, equal);
    case Part::kDType:
      return equal || !IsOneOf(op.name(), "Cast") ? equal : Culprit{0, Part::kDType};
    case Part::kShape:
      return equal || !op.At(0).is_tensor() ? equal : Culprit{0, Part::kShape};
  }
  return equal;
}

}  // namespace irtrace::onnx
