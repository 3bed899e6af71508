// Operators that work along an axis, and losses.

#include <algorithm>
#include <array>

#include "irtrace/ir/onnx/ops/arithmetic.h"
#include "irtrace/ir/onnx/ops/definitions.h"
#include "irtrace/ir/onnx/ops/elements.h"
#include "irtrace/ir/onnx/ops/op.h"

namespace irtrace::onnx {
namespace {

// Folds the elements of operand 0 over the axes that are `reduced`.
void GiveFolded(Op& op, Binary binary, const std::vector<bool>& reduced) {
  const ir::Type& from = op.At(0);
  const std::optional<Ints> small = SmallShape(op);
  if (binary == Binary::kNone || from.values.empty() || !small) return;
  // With the reduced axes last, each result's elements lie together.
  const Ints own = StridesOf(from.dims);
  Ints dims;
  Ints strides;
  for (const bool last : {false, true}) {
    for (size_t axis = 0; axis < own.size(); ++axis) {
      if (reduced[axis] != last) continue;
      dims.push_back(from.dims[axis]);
      strides.push_back(own[axis]);
    }
  }
  const Elements all = Strided(op, 0, dims, 0, strides);
  const size_t each = all.size() / CountOf(*small);
  Elements out;
  for (size_t i = 0; i < all.size(); ++i) {
    if (i % each == 0) {
      out.push_back(all[i]);
    } else {
      out.back() = Apply(op.types(), binary, from.dtype, out.back(), all[i]);
    }
  }
  GiveElements(op, std::move(out));
}

// With keepdims, an axis of size 1 is 1 whether or not it is reduced.
void GiveForUnknownAxes(Op& op) {
  const int64_t count = op.Dim(1, 0).number();
  if (!op.Flag("keepdims", true)) {
    // Several might name one axis twice.
    if (count == 1 && op.Rank(0) > 0) op.Give(Sizes(op.Rank(0) - 1));
    return;
  }
  Sizes dims = op.Shape(0);
  for (Size& dim : dims) dim = dim.is(1) || (count == 1 && op.Rank(0) == 1) ? 1 : Size();
  op.Give(dims);
}

// On an empty tensor, onnxruntime passes over a negative axis, and gives a shape of its own.
bool MisreadsAxes(const Op& op, const Ints& axes) {
  return op.At(0).size() == 0 &&
         std::ranges::any_of(axes, [&](int64_t axis) { return axis < 0 && axis >= -op.Rank(0); });
}

template <Binary kOp>
void Reduce(Op& op) {
  op.NeedRank(1, 1);
  if (!op.Ranked(0)) return;
  const std::optional<Ints> axes = op.Numbers(1, "axes");
  if (!axes) return GiveForUnknownAxes(op);
  if (MisreadsAxes(op, *axes)) return;
  std::vector<bool> reduced(op.Rank(0), axes->empty() && !op.Flag("noop_with_empty_axes"));
  for (const int64_t given : *axes) {
    if (const std::optional<int64_t> axis = op.Axis(0, given)) reduced[*axis] = true;
  }
  Sizes dims;
  for (int64_t axis = 0; axis < op.Rank(0); ++axis) {
    if (!reduced[axis]) dims.push_back(op.Dim(0, axis));
    if (reduced[axis] && op.Flag("keepdims", true)) dims.emplace_back(1, op.Dim(0, axis).source);
  }
  op.Give(dims);
  GiveFolded(op, kOp, reduced);
}

void ArgReduce(Op& op) {
  const std::optional<int64_t> axis = op.Axis(0, op.Int("axis", 0));
  if (!axis || MisreadsAxes(op, {op.Int("axis", 0)})) return;
  Sizes dims = op.Shape(0);
  op.Require(dims[*axis] > 0, kSizeMismatch,
             {"has nothing to choose from: axis ", *axis, " of ", op.Name(0), " is empty",
              dims[*axis].source});
  dims[*axis] = 1;
  if (!op.Flag("keepdims", true)) dims.erase(dims.begin() + *axis);
  op.Give(dims);
}

void Softmax(Op& op) {
  op.Axis(0, op.Int("axis", op.version() >= 13 ? -1 : 1));
  op.GiveLike(0);
}

template <Binary kOp>
void Cumulative(Op& op) {
  op.NeedRank(0, 1, kAnyRank);
  op.NeedScalar(1);
  op.GiveLike(0);
  const std::optional<int64_t> axis =
      op.Value(1).known() ? op.Axis(0, op.Value(1).number()) : std::nullopt;
  const ir::Type& from = op.At(0);
  if (!axis || op.Flag("exclusive") || op.Flag("reverse")) return;
  if (from.values.empty()) {
    // Positions are often counted up from a tensor of ones.
    const std::optional<Span> span = kOp == Binary::kAdd ? SpanOf(op, 0) : std::nullopt;
    if (span && span->least.is(1) && span->greatest.is(1))
      GiveSpans(op, {{Span{1, op.Dim(0, *axis)}}});
    return;
  }
  const int64_t stride = CountOf(from.dims.subspan(*axis + 1));
  Elements out = Stretched(op, 0, from.dims);
  for (int64_t i = 0; i < std::ssize(out); ++i) {
    if (i / stride % from.dims[*axis] != 0)
      out[i] = Apply(op.types(), kOp, from.dtype, out[i - stride], out[i]);
  }
  GiveElements(op, std::move(out));
}

void TopK(Op& op) {
  op.NeedRank(1, 1);
  op.NeedScalar(1);
  const Size k = op.Has(1) ? op.Value(1) : op.Int("k", 0);
  op.Require(k >= 0, kBadValue, {"needs k of 0 or more, but got ", k});
  const std::optional<int64_t> axis = op.Axis(0, op.Int("axis", -1));
  if (!axis) return;
  Sizes dims = op.Shape(0);
  op.RequireEnough(k <= dims[*axis], kBadValue,
                   {"cannot take ", k, " of the ", dims[*axis], " elements on axis ", *axis, " of ",
                    op.Name(0)});
  dims[*axis] = k;
  op.Give(0, dims);
  op.Give(1, dims);
}

void Loss(Op& op) {
  op.NeedRank(0, 2, kAnyRank);
  if (op.Ranked(0)) op.NeedRank(1, op.Rank(0) - 1);
  for (int64_t axis = 0; axis < op.Rank(1); ++axis) {
    op.Equal(kSizeMismatch, "one label for each sample", op.Dim(0, axis == 0 ? 0 : axis + 1),
             op.Dim(1, axis));
  }
  op.NeedRank(2, 1);
  op.Equal(kRunsAnyway, "one weight for each class", op.Dim(0, 1), op.Dim(2, 0));
  if (op.String("reduction") == "none") {
    op.GiveLike(1);
  } else {
    op.Give(Sizes());
  }
  op.GiveLike(0, 1);
}

constexpr std::array kRows = std::to_array<Definition>({
    {"ReduceSum", Reduce<Binary::kAdd>, Flow::kComputed, Only(1)},
    {"ReduceProd", Reduce<Binary::kMul>, Flow::kComputed, Only(1)},
    {"ReduceMin", Reduce<Binary::kMin>, Flow::kComputed, Only(1)},
    {"ReduceMax", Reduce<Binary::kMax>, Flow::kComputed, Only(1)},
    {"ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMean ReduceSumSquare "
     "ms:ReduceSumInteger",
     Reduce<Binary::kNone>, Flow::kData, Only(1)},
    {"ArgMax ArgMin", ArgReduce},
    {"Hardmax LogSoftmax Softmax", Softmax},
    {"CumSum", Cumulative<Binary::kAdd>, Flow::kComputed, Only(1)},
    {"CumProd", Cumulative<Binary::kMul>, Flow::kComputed, Only(1)},
    {"TopK", TopK, Flow::kData, Only(1)},
    {"NegativeLogLikelihoodLoss SoftmaxCrossEntropyLoss", Loss},
});

}  // namespace

Family ReductionFamily() { return kRows; }

}  // namespace irtrace::onnx
