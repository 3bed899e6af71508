// Quantisation, and the elementwise operators on quantised tensors.

#include <algorithm>
#include <array>
#include <vector>

#include "irtrace/ir/onnx/ops/definitions.h"
#include "irtrace/ir/onnx/ops/joining.h"
#include "irtrace/ir/onnx/ops/op.h"

namespace irtrace::onnx {
namespace {

using ir::DType;

void CheckScales(Op& op) {
  op.GiveLike(0);
  const int64_t block = op.Int("block_size", 0);
  op.Require(block >= 0, kBadAttribute, {"needs a block_size of 0 or more, but got ", block});
  if (op.Rank(1) <= 1 && op.At(1).size() == 1) {
    op.Require(block == 0, kBadAttribute, {"has a block_size, but one scale for the whole tensor"});
    op.NeedRank(2, 0, 1);
    return op.NeedScalar(2);
  }
  if (!op.Ranked(1) || (op.Rank(1) == 1 && !op.At(1).size()))
    return op.LeaveUndecided(op.Dim(1, 0));
  const std::optional<int64_t> axis = op.Axis(0, op.Int("axis", 1));
  if (axis && block == 0) op.OnePer(1, "one scale for each slice", op.Dim(0, *axis));
  if (axis && block > 0) {
    op.SameRank(0, 1);
    for (int64_t each = 0; each < op.Rank(0); ++each) {
      if (each != *axis)
        op.Equal(kSizeMismatch, "equal sizes off the blocked axis", op.Dim(0, each),
                 op.Dim(1, each));
    }
    op.NeedSize(1, *axis, CeilDiv(op.Dim(0, *axis), block), "one scale for each block");
  }
  op.SameShape(1, 2);
}

void QuantizeLinear(Op& op) {
  CheckScales(op);
  if (!op.Has(2)) return op.GiveDTypeOf("output_dtype", DType::kU8);
  const int64_t stated = op.Int("output_dtype", 0);
  op.Require(stated == 0 || op.At(2).dtype == DType::kUnknown ||
                 stated == static_cast<int64_t>(op.At(2).dtype),
             kTypeMismatch,
             {"has output_dtype = ", stated, ", but a zero point of ", DTypeName(op.At(2).dtype)});
}

void DequantizeLinear(Op& op) {
  CheckScales(op);
  op.GiveDTypeOf("output_dtype", op.At(1).dtype);
}

void DynamicQuantizeLinear(Op& op) {
  op.GiveLike(0);
  for (const size_t output : {1, 2}) op.Give(output, Sizes());
}

// All operands but `data` are single scales and zero points.
void OnQuantized(Op& op, std::span<const size_t> data) {
  for (size_t i = 0; i < op.count(); ++i) {
    if (std::ranges::count(data, i) == 0) op.NeedScalar(i);
  }
  op.Give(op.Broadcast(data));
}

template <size_t... kData>
void Quantized(Op& op) {
  OnQuantized(op, std::array{kData...});
}

void QLinearConcat(Op& op) {
  op.Require(op.count() % 3 == 2, kWrongArity, {"needs a scale and a zero point for each tensor"});
  std::vector<size_t> tensors;
  for (size_t i = 2; i < op.count(); i += 3) tensors.push_back(i);
  GiveJoined(op, tensors);
}

constexpr std::array kRows = std::to_array<Definition>({
    {"QuantizeLinear ms:QuantizeLinear", QuantizeLinear},
    {"DequantizeLinear ms:DequantizeLinear", DequantizeLinear},
    {"DynamicQuantizeLinear", DynamicQuantizeLinear},
    {"ms:QLinearLeakyRelu ms:QLinearSigmoid ms:QLinearSoftmax", Quantized<0>},
    {"ms:QLinearAdd ms:QLinearMul", Quantized<0, 3>},
    {"ms:MulInteger", Quantized<0, 2>},
    {"ms:QLinearWhere", Quantized<0, 1, 4>},
    {"ms:QLinearConcat", QLinearConcat},
});

}  // namespace

Family QuantizationFamily() { return kRows; }

}  // namespace irtrace::onnx
