#include "irtrace/ir/onnx/ops/refine.h"

#include <algorithm>
#include <array>
#include <map>
#include <string>

#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "irtrace/ir/onnx/ops/checks/checker.h"
#include "irtrace/ir/onnx/read/operator_table.h"

namespace irtrace::onnx {
namespace {

using ir::Dim;
using ir::kUnknownDim;
using ir::Scalar;

std::optional<Ints> LikeInput(const OpView& op) {
  if (op.Rank(0) < 0) return std::nullopt;
  return Ints(op.At(0).dims.begin(), op.At(0).dims.end());
}

// The axes that are not cut keep their sizes, whatever the bounds are.
std::optional<Ints> Slice(const OpView& op) {
  std::optional<Ints> dims = LikeInput(op);
  const std::optional<Ints> axes = op.Values(3);
  if (!dims || !axes) return std::nullopt;
  for (const int64_t axis : *axes) (*dims)[NormalAxis(axis, op.Rank(0)).value_or(0)] = kUnknownDim;
  return dims;
}

std::optional<Ints> Range(const OpView& op) {
  const auto is = [&](size_t i, Scalar value) {
    return op.At(i).values.size() == 1 && op.At(i).values[0] == value;
  };
  const auto limit = op.At(1).values;
  if (!is(0, Scalar::Int(0)) || !is(2, Scalar::Int(1)) || limit.size() != 1 || !limit[0].symbolic())
    return std::nullopt;
  return Ints{limit[0].as_dim()};
}

// A -1 is known once the symbols on both sides cancel.
std::optional<Ints> Reshape(const OpView& op) {
  if (op.Rank(0) < 0 || !op.At(1).has_values) return std::nullopt;
  Ints left = *LikeInput(op);
  Ints dims;
  std::optional<size_t> inferred;
  Dim divisor = 1;
  for (const Scalar size : op.At(1).values) {
    const bool copies = size == Scalar::Int(0) && op.Int("allowzero", 0) == 0;
    const Dim dim = copies         ? op.Dim(0, std::ssize(dims))
                    : size.known() ? size.as_int()
                                   : size.as_dim();
    if (size == Scalar::Int(-1)) {
      inferred = dims.size();
    } else if (const auto same = std::ranges::find(left, dim);
               same != left.end() && dim != 0 && (copies || dim != kUnknownDim)) {
      left.erase(same);
    } else {
      divisor = Times(divisor, dim);
    }
    dims.push_back(dim);
  }
  if (!inferred || divisor <= 0) return dims;
  const auto symbols = std::ranges::partition(left, [](Dim dim) { return dim >= 0; });
  const std::optional<int64_t> known =
      ir::Product(std::span(left).first(left.size() - symbols.size()));
  if (known && symbols.empty()) dims[*inferred] = *known / divisor;
  if (known == divisor && symbols.size() == 1) dims[*inferred] = symbols[0];
  return dims;
}

// With keepdims, an axis of size 1 is 1 whether or not it is reduced.
std::optional<Ints> Reduce(const OpView& op) {
  std::optional<Ints> dims = LikeInput(op);
  if (!dims) return dims;
  const bool all = op.Dim(1, 0) == op.Rank(0);
  if (op.Int("keepdims", 1) == 0) {
    if (op.Dim(1, 0) <= 0 || op.Dim(1, 0) > op.Rank(0)) return std::nullopt;
    return Ints(op.Rank(0) - op.Dim(1, 0), kUnknownDim);
  }
  for (Dim& dim : *dims) dim = all || dim == 1 ? 1 : kUnknownDim;
  return dims;
}

// The size that two operands give one axis when they are broadcast.
Dim Broadcast(Dim a, Dim b) {
  if (a == 1 || a == b || b > 1) return b;
  return b == 1 || a > 1 ? a : kUnknownDim;
}

// libonnx takes each size from the first operand that has it, even if that is a 1 which broadcasts.
std::optional<Ints> Einsum(const OpView& op) {
  const std::string equation =
      absl::StrReplaceAll(op.String("equation", ""), {{" ", ""}, {"...", "."}});
  const size_t arrow = equation.find("->");
  const std::string_view inputs = std::string_view(equation).substr(0, arrow);
  std::map<char, Dim> sizes;
  Ints batch;  // The axes under the ellipsis, last first.
  size_t operand = 0;
  for (const std::string_view term : absl::StrSplit(inputs, ',')) {
    if (op.Rank(operand) < 0) return std::nullopt;
    int64_t axis = 0;
    for (const char label : term) {
      const int64_t count = label == '.' ? op.Rank(operand) - std::ssize(term) + 1 : 1;
      for (int64_t back = 0; back < count; ++back) {
        if (label == '.' && back == std::ssize(batch)) batch.push_back(1);
        Dim& size = label == '.' ? batch[back] : sizes.try_emplace(label, 1).first->second;
        size = Broadcast(size, op.Dim(operand, axis + count - 1 - back));
      }
      axis += count;
    }
    ++operand;
  }
  std::string output = arrow != std::string::npos ? equation.substr(arrow + 2) : ".";
  for (const auto& [label, size] : sizes) {
    if (arrow == std::string::npos && std::ranges::count(inputs, label) == 1) output += label;
  }
  Ints dims;
  for (const char label : output) {
    if (label == '.') dims.insert(dims.end(), batch.rbegin(), batch.rend());
    if (sizes.contains(label)) dims.push_back(sizes[label]);
  }
  return dims;
}

constexpr std::array kRows = std::to_array<Refiner>({
    {"GroupNormalization MeanVarianceNormalization", LikeInput},
    {"Slice", Slice},
    {"Range", Range},
    {"Reshape", Reshape},
    {kReductions, Reduce},
    {"Einsum", Einsum, /*overrules=*/true},
});

}  // namespace

const Refiner* FindRefiner(std::string_view op) { return FindRow(kRows, op); }

}  // namespace irtrace::onnx
