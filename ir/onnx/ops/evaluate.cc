// The operators that make elements or move them about.

#include "irtrace/ir/onnx/ops/evaluate.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "irtrace/ir/onnx/read/operator_table.h"

namespace irtrace::onnx {
namespace {

using ir::Dim;
using ir::Scalar;
using ir::Type;
using Results = std::span<const Type* const>;

int64_t Count(std::span<const Dim> dims) { return ir::Product(dims).value_or(0); }

Ints StridesOf(std::span<const Dim> dims) {
  Ints strides(dims.size(), 1);
  for (size_t i = dims.size(); i-- > 1;) strides[i - 1] = strides[i] * dims[i];
  return strides;
}

// Reads `from` at start + the sum of index times stride, for each index into `dims`.
Scalars Strided(const Type& from, std::span<const Dim> dims, int64_t start, const Ints& strides) {
  if (from.values.empty()) return {};
  Scalars out(Count(dims));
  Ints index(dims.size());
  for (Scalar& element : out) {
    if (start < 0 || start >= std::ssize(from.values)) return {};
    element = from.values[start];
    for (size_t axis = dims.size(); axis-- > 0;) {
      start += strides[axis];
      if (++index[axis] < dims[axis]) break;
      start -= strides[axis] * std::exchange(index[axis], 0);
    }
  }
  return out;
}

Scalars Same(const OpView& op, Results /*results*/, size_t /*output*/) {
  return {op.At(0).values.begin(), op.At(0).values.end()};
}

Scalars Shape(const OpView& op, Results results, size_t /*output*/) {
  const int64_t rank = op.Rank(0);
  const int64_t given = op.Int("start", 0);
  const int64_t start = std::max<int64_t>(given < 0 ? given + rank : given, 0);
  Scalars out;
  for (int64_t i = 0; i < *results[0]->size(); ++i)
    out.push_back(Scalar::OfDim(op.Dim(0, start + i)));
  return out;
}

Scalars Size(const OpView& op, Results /*results*/, size_t /*output*/) {
  return {
      Scalar::OfDim(op.Rank(0) == 1 ? op.Dim(0, 0) : op.At(0).size().value_or(ir::kUnknownDim))};
}

Scalars ConstantOfShape(const OpView& op, Results results, size_t /*output*/) {
  const auto* value = op.Attribute<ir::TensorAttribute>("value");
  if (value != nullptr && value->tensor->values.size() != 1) return {};
  return Scalars(*results[0]->size(),
                 value != nullptr ? value->tensor->values[0] : Scalar::Float(0));
}

Scalars Range(const OpView& op, Results results, size_t /*output*/) {
  const std::optional<Ints> start = op.Values(0);
  const std::optional<Ints> step = op.Values(2);
  if (!start || !step || start->size() != 1 || step->size() != 1) return {};
  Scalars out;
  for (int64_t value = (*start)[0]; std::ssize(out) < *results[0]->size();) {
    out.push_back(Scalar::Int(value));
    if (__builtin_add_overflow(value, (*step)[0], &value)) break;
  }
  return out;
}

Scalars Expand(const OpView& op, Results results, size_t /*output*/) {
  return Broadcast(op.At(0), results[0]->dims);
}

Scalars Tile(const OpView& op, Results results, size_t /*output*/) {
  const Type& from = op.At(0);
  if (from.values.empty() || from.dims.size() != results[0]->dims.size()) return {};
  // Each axis is a repeat, which does not move, and then the axis itself.
  Ints dims;
  Ints strides;
  const Ints own = StridesOf(from.dims);
  for (size_t axis = 0; axis < from.dims.size(); ++axis) {
    dims.insert(dims.end(), {results[0]->dims[axis] / from.dims[axis], from.dims[axis]});
    strides.insert(strides.end(), {0, own[axis]});
  }
  return Strided(from, dims, 0, strides);
}

Scalars Transpose(const OpView& op, Results results, size_t /*output*/) {
  if (op.At(0).values.empty()) return {};
  const Ints own = StridesOf(op.At(0).dims);
  const Ints order = op.IntList("perm");
  Ints strides(own.rbegin(), own.rend());
  for (size_t i = 0; i < std::min(order.size(), own.size()); ++i)
    strides[i] = own[NormalAxis(order[i], op.Rank(0)).value_or(0)];
  return Strided(op.At(0), results[0]->dims, 0, strides);
}

Scalars Slice(const OpView& op, Results results, size_t /*output*/) {
  const Type& from = op.At(0);
  const std::optional<Ints> starts = op.ListOrOperand("starts", 1);
  const std::optional<Ints> axes = op.ListOrOperand("axes", 3);
  const std::optional<Ints> steps = op.ListOrOperand("steps", 4);
  if (from.values.empty() || !starts || !axes || !steps ||
      from.dims.size() != results[0]->dims.size())
    return {};
  Ints strides = StridesOf(from.dims);
  int64_t start = 0;
  for (size_t i = 0; i < starts->size(); ++i) {
    const auto axis =
        NormalAxis(i < axes->size() ? (*axes)[i] : static_cast<int64_t>(i), op.Rank(0));
    if (!axis) return {};
    const Dim size = from.dims[*axis];
    const int64_t given = (*starts)[i];
    start += strides[*axis] * std::clamp<int64_t>(given < 0 ? given + size : given, 0, size - 1);
    strides[*axis] *= std::clamp(i < steps->size() ? (*steps)[i] : 1, -size, size);
  }
  return Strided(from, results[0]->dims, start, strides);
}

Scalars Split(const OpView& op, Results results, size_t output) {
  const auto axis = NormalAxis(op.Int("axis", 0), op.Rank(0));
  if (op.At(0).values.empty() || !axis) return {};
  const Ints strides = StridesOf(op.At(0).dims);
  int64_t start = 0;
  for (const Type* earlier : results.first(output)) {
    if (!earlier->size()) return {};
    start += earlier->dims[*axis] * strides[*axis];
  }
  return Strided(op.At(0), results[output]->dims, start, strides);
}

Scalars Concat(const OpView& op, Results results, size_t /*output*/) {
  const auto axis = NormalAxis(op.Int("axis", 1), std::ssize(results[0]->dims));
  const int64_t rows = axis ? Count(results[0]->dims.first(*axis)) : 0;
  Scalars out;
  for (int64_t row = 0; row < rows; ++row) {
    for (size_t i = 0; i < op.count(); ++i) {
      const Type& part = op.At(i);
      if (!part.size()) return {};
      const int64_t width = *part.size() / rows;
      for (int64_t k = 0; k < width; ++k)
        out.push_back(part.has_values ? part.values[row * width + k] : Scalar());
    }
  }
  return out;
}

Scalars Gather(const OpView& op, Results /*results*/, size_t /*output*/) {
  const Type& from = op.At(0);
  const auto axis = NormalAxis(op.Int("axis", 0), op.Rank(0));
  if (from.values.empty() || !axis) return {};
  const Dim size = from.dims[*axis];
  const int64_t width = Count(from.dims.subspan(*axis + 1));
  Scalars out;
  for (int64_t row = 0; row < Count(from.dims.first(*axis)); ++row) {
    for (const Scalar index : op.At(1).values) {
      const auto at = index.known() ? NormalAxis(index.as_int(), size) : std::nullopt;
      for (int64_t k = 0; k < width; ++k)
        out.push_back(at ? from.values[(row * size + *at) * width + k] : Scalar());
    }
  }
  return out;
}

Scalars Pad(const OpView& op, Results results, size_t /*output*/) {
  const std::optional<Ints> pads = op.ListOrOperand("pads", 1);
  if (op.Rank(0) != 1 || !op.At(0).has_values || ir::IsFloat(op.At(0).dtype) || !pads ||
      pads->size() != 2 || std::ranges::min(*pads) < 0 ||
      op.String("mode", "constant") != "constant") {
    return {};
  }
  const Scalar fill = !op.Has(2)                ? Scalar::Int(0)
                      : op.At(2).values.empty() ? Scalar()
                                                : op.At(2).values[0];
  Scalars out(*results[0]->size(), fill);
  if ((*pads)[0] + op.Dim(0, 0) > std::ssize(out)) return {};
  std::ranges::copy(op.At(0).values, out.begin() + (*pads)[0]);
  return out;
}

struct Row {
  std::string_view operators;
  Evaluator evaluate;
};

constexpr std::array kRows = std::to_array<Row>({
    {"Identity Reshape Squeeze Unsqueeze Flatten", Same},
    {"Shape", Shape},
    {"Size", Size},
    {"ConstantOfShape", ConstantOfShape},
    {"Range", Range},
    {"Expand", Expand},
    {"Tile", Tile},
    {"Transpose", Transpose},
    {"Slice", Slice},
    {"Split", Split},
    {"Concat", Concat},
    {"Gather", Gather},
    {"Pad", Pad},
});

}  // namespace

Scalars Broadcast(const Type& operand, std::span<const Dim> dims) {
  Scalars out;
  if (!operand.values.empty() && operand.dims.size() <= dims.size()) {
    const Ints own = StridesOf(operand.dims);
    Ints strides(dims.size() - own.size());
    for (size_t axis = 0; axis < own.size(); ++axis)
      strides.push_back(operand.dims[axis] == 1 ? 0 : own[axis]);
    out = Strided(operand, dims, 0, strides);
  }
  out.resize(Count(dims));
  return out;
}

Evaluator FindEvaluator(std::string_view op) {
  const Row* row = FindRow(kRows, op);
  return row != nullptr ? row->evaluate : FindArithmetic(op);
}

}  // namespace irtrace::onnx
