// Operators that work on each element by itself.

#include <algorithm>
#include <array>
#include <numeric>

#include "irtrace/ir/onnx/ops/arithmetic.h"
#include "irtrace/ir/onnx/ops/definitions.h"
#include "irtrace/ir/onnx/ops/elements.h"
#include "irtrace/ir/onnx/ops/op.h"

namespace irtrace::onnx {
namespace {

using ir::DType;

void LikeInput(Op& op) {
  for (size_t output = 0; output < op.outputs(); ++output) op.GiveLike(0, output);
}

void Identity(Op& op) {
  if (!op.At(0).is_tensor()) return op.GiveWhole(&op.At(0));
  op.GiveLike(0);
  KeepElements(op);
}

// Gives each element of operand 0, changed by `change`.
template <typename Change>
void GiveEach(Op& op, Change change) {
  Elements elements;
  for (size_t i = 0; i < op.At(0).values.size(); ++i)
    elements.push_back(change(op.ElementAt(0, i)));
  GiveElements(op, std::move(elements));
}

template <Unary kOp>
void Map(Op& op) {
  op.GiveLike(0);
  GiveEach(op, [&](const Element& each) { return Apply(op.types(), kOp, op.At(0).dtype, each); });
}

void Cast(Op& op) {
  if (op.name() == "CastLike") {
    op.GiveDType(op.At(1).dtype);
  } else {
    op.GiveDTypeOf("to", DType::kUnknown);
  }
  op.GiveLike(0);
  const DType to = op.results()[0].dtype;
  GiveEach(op, [&](const Element& each) { return Convert(op.types(), op.At(0).dtype, to, each); });
  KeepSpans(op, true);
}

void BitCast(Op& op) {
  op.GiveDTypeOf("to", DType::kUnknown);
  op.GiveLike(0);
}

void BroadcastAll(Op& op) {
  // Before opset 7, the first operand has the result's shape.
  if (op.version() < 7) return op.GiveLike(0);
  std::vector<size_t> operands(op.count());
  std::iota(operands.begin(), operands.end(), 0);
  op.Give(op.Broadcast(operands));
}

// The extremes of a result follow from the operands' only where those meet: where one operand is
// uniform, or broadcasting forms every pair.
void GiveSpanOf(Op& op, Binary binary) {
  const bool monotonic = binary == Binary::kAdd || binary == Binary::kSub ||
                         binary == Binary::kMul || binary == Binary::kMin || binary == Binary::kMax;
  if (!monotonic || op.count() != 2 || !op.results()[0].elements.empty()) return;
  const std::optional<Span> a = SpanOf(op, 0);
  const std::optional<Span> b = a ? SpanOf(op, 1) : std::nullopt;
  if (!b) return;
  bool all_pairs = true;
  for (int64_t axis = -1; -axis <= std::min(op.Rank(0), op.Rank(1)); --axis)
    all_pairs &= op.Dim(0, axis).is(1) || op.Dim(1, axis).is(1);
  if (!all_pairs && a->least.expr != a->greatest.expr && b->least.expr != b->greatest.expr) return;
  const auto at = [&](const Size& x, const Size& y) {
    const Element result = Apply(op.types(), binary, DType::kI64, ElementOf(DType::kI64, x),
                                 ElementOf(DType::kI64, y));
    return Size(op.types().ExprOf(result.value), {});
  };
  Span span{at(a->least, b->least), at(a->greatest, b->greatest)};
  if (binary == Binary::kSub) span = {at(a->least, b->greatest), at(a->greatest, b->least)};
  if (binary == Binary::kMul && !(a->least >= 0 && b->least >= 0).holds()) {
    const Size cross = at(a->least, b->greatest);
    const Size other = at(a->greatest, b->least);
    span = {Min(Min(span.least, span.greatest), Min(cross, other)),
            Max(Max(span.least, span.greatest), Max(cross, other))};
  }
  GiveSpans(op, {&span, 1});
}

void Combine(Op& op, Binary binary) {
  BroadcastAll(op);
  const DType dtype = op.At(0).dtype;
  if (op.version() < 7 ||
      (op.At(0).extremes.empty() && op.At(0).values.empty() && op.At(1).values.empty()))
    return;
  if (const std::optional<Ints> dims = SmallShape(op)) {
    Elements out = Stretched(op, 0, *dims);
    for (size_t i = 1; i < op.count(); ++i) {
      const Elements next = Stretched(op, i, *dims);
      // Only Pow mixes types, and a float exponent of an integer is not worked out.
      const DType from = op.At(i).dtype;
      if (ir::IsFloat(from) && !ir::IsFloat(dtype)) return;
      std::ranges::transform(out, next, out.begin(), [&](const Element& a, const Element& b) {
        return Apply(op.types(), binary, dtype, a, Convert(op.types(), from, dtype, b));
      });
    }
    GiveElements(op, std::move(out));
  }
  GiveSpanOf(op, binary);
}

template <Binary kOp>
void Combined(Op& op) {
  Combine(op, kOp);
}

void Mod(Op& op) {
  op.Require(op.Flag("fmod") || !ir::IsFloat(op.At(0).dtype), kBadAttribute,
             {"needs fmod = 1 for ", DTypeName(op.At(0).dtype)});
  Combine(op, op.Flag("fmod") ? Binary::kRemainder : Binary::kMod);
}

void BitShift(Op& op) {
  op.Choice("direction", "LEFT RIGHT");
  BroadcastAll(op);
}

void Where(Op& op) {
  BroadcastAll(op);
  const std::optional<Ints> dims = op.At(0).has_values ? SmallShape(op) : std::nullopt;
  if (!dims) return;
  const Elements conditions = Stretched(op, 0, *dims);
  const Elements otherwise = Stretched(op, 2, *dims);
  Elements out = Stretched(op, 1, *dims);
  const auto integer = [&](const Element& each) {
    return Size(op.types().ExprOf(each.value), each.source);
  };
  for (size_t i = 0; i < out.size(); ++i) {
    if (conditions[i].value.known()) {
      if (conditions[i].value.as_int() == 0) out[i] = otherwise[i];
    } else if (out[i].value != otherwise[i].value) {
      out[i] = ElementOf(op.At(1).dtype, Select(integer(conditions[i]) != 0, integer(out[i]),
                                                integer(otherwise[i])));
    }
  }
  GiveElements(op, std::move(out));
}

void Clip(Op& op) {
  op.NeedScalar(1);
  op.NeedScalar(2);
  op.GiveLike(0);
  if (op.version() < 11) return;
  GiveEach(op, [&](Element each) {
    if (op.Has(1)) each = Apply(op.types(), Binary::kMax, op.At(0).dtype, each, op.ElementAt(1, 0));
    if (op.Has(2)) each = Apply(op.types(), Binary::kMin, op.At(0).dtype, each, op.ElementAt(2, 0));
    return each;
  });
}

void Dropout(Op& op) {
  op.NeedScalar(1);
  op.NeedScalar(2);
  LikeInput(op);
}

// Operand 1 is a bias for the last axis.
void WithBias(Op& op) {
  // Without a kernel for the type, FastGelu runs as a function that broadcasts.
  if (op.name() == "FastGelu" && op.At(0).dtype != DType::kF32 && op.Has(1))
    return op.Give(op.Broadcast({{0, 1}}));
  op.NeedRank(0, 1, kAnyRank);
  op.OnePer(1, "one bias for each feature", op.Dim(0, -1));
  LikeInput(op);
}

void BiasSplitGelu(Op& op) {
  op.NeedRank(0, 3);
  op.OnePer(1, "one bias for each feature", op.Dim(0, 2));
  op.Give(Sizes{op.Dim(0, 0), op.Dim(0, 1), op.NeedMultiple(0, 2, 2, "its two halves")});
}

void StringNormalizer(Op& op) {
  op.NeedRank(0, 1, 2);
  if (op.Rank(0) == 2) op.NeedSize(0, 0, 1, "a single row");
  if (op.LengthOf("stopwords") == 0) return op.GiveLike(0);
  if (op.Ranked(0)) op.Give(Joined(Between(op.Shape(0), 0, op.Rank(0) - 1), Sizes(1)));
}

void StringSplit(Op& op) {
  if (op.Ranked(0)) op.Give(Joined(op.Shape(0), Sizes(1)));
  op.GiveLike(0, 1);
}

// The results are the updated tensors and their states, which follow the rate and the step.
void Optimizer(Op& op) {
  const size_t tensors = op.count() - 2 - std::min(op.count() - 2, op.outputs());
  for (size_t output = 0; output < op.outputs(); ++output) {
    const size_t operand = 2 + output + (output < tensors ? 0 : tensors);
    op.GiveLike(operand, output);
    op.GiveDType(op.At(operand).dtype, output);
  }
}

constexpr std::array kRows = std::to_array<Definition>({
    {"Acos Acosh Asin Asinh Atan Atanh BitwiseNot Celu Cos Cosh Elu Erf Exp Gelu HardSigmoid "
     "HardSwish IsInf IsNaN LeakyRelu Log Mish RegexFullMatch Selu Shrink Sigmoid Sin Sinh "
     "Softplus "
     "Softsign Swish Tan Tanh ThresholdedRelu Affine ImageScaler ParametricSoftplus Scale "
     "ScaledTanh "
     "ml:Binarizer ml:Imputer ml:Normalizer ml:Scaler ms:Gelu ms:QuickGelu ms:BiasSoftmax "
     "ms:BiasDropout ms:SampleOp ms:Inverse ms:QOrderedGelu ms:QOrderedLayerNormalization "
     "ms:QuantizeWithOrder ms:DequantizeWithOrder",
     LikeInput},
    {"Identity MemcpyFromHost MemcpyToHost", Identity, Flow::kMoved},
    {"Neg", Map<Unary::kNeg>, Flow::kComputed},
    {"Not", Map<Unary::kNot>, Flow::kComputed},
    {"Abs", Map<Unary::kAbs>, Flow::kComputed},
    {"Sign", Map<Unary::kSign>, Flow::kComputed},
    {"Relu", Map<Unary::kRelu>, Flow::kComputed},
    {"Floor", Map<Unary::kFloor>, Flow::kComputed},
    {"Ceil", Map<Unary::kCeil>, Flow::kComputed},
    {"Round", Map<Unary::kRound>, Flow::kComputed},
    {"Sqrt", Map<Unary::kSqrt>, Flow::kComputed},
    {"Reciprocal", Map<Unary::kReciprocal>, Flow::kComputed},
    {"Cast CastLike", Cast, Flow::kComputed},
    {"BitCast", BitCast},
    {"Add Sum", Combined<Binary::kAdd>, Flow::kComputed},
    {"Sub", Combined<Binary::kSub>, Flow::kComputed},
    {"Mul", Combined<Binary::kMul>, Flow::kComputed},
    {"Div", Combined<Binary::kDiv>, Flow::kComputed},
    {"Pow", Combined<Binary::kPow>, Flow::kComputed},
    {"Min", Combined<Binary::kMin>, Flow::kComputed},
    {"Max", Combined<Binary::kMax>, Flow::kComputed},
    {"And", Combined<Binary::kAnd>, Flow::kComputed},
    {"Or", Combined<Binary::kOr>, Flow::kComputed},
    {"Xor", Combined<Binary::kNotEqual>, Flow::kComputed},
    {"Equal", Combined<Binary::kEqual>, Flow::kComputed},
    {"Less", Combined<Binary::kLess>, Flow::kComputed},
    {"LessOrEqual", Combined<Binary::kLessOrEqual>, Flow::kComputed},
    {"Greater", Combined<Binary::kGreater>, Flow::kComputed},
    {"GreaterOrEqual", Combined<Binary::kGreaterOrEqual>, Flow::kComputed},
    {"Mod", Mod, Flow::kComputed},
    {"BitwiseAnd BitwiseOr BitwiseXor Mean PRelu StringConcat", BroadcastAll},
    {"BitShift", BitShift},
    {"Where", Where, Flow::kMoved},
    {"Clip", Clip, Flow::kComputed},
    {"Dropout", Dropout, Flow::kRandom},
    {"ms:BiasGelu ms:FastGelu ms:BiasAdd", WithBias},
    {"ms:BiasSplitGelu", BiasSplitGelu},
    {"StringNormalizer", StringNormalizer},
    {"StringSplit", StringSplit},
    {"training:Adagrad training:Adam training:Momentum", Optimizer},
});

}  // namespace

Family ElementwiseFamily() { return kRows; }

}  // namespace irtrace::onnx
