// Operators that gather and scatter.

#include <algorithm>
#include <array>

#include "irtrace/ir/onnx/ops/arithmetic.h"
#include "irtrace/ir/onnx/ops/definitions.h"
#include "irtrace/ir/onnx/ops/elements.h"
#include "irtrace/ir/onnx/ops/op.h"

namespace irtrace::onnx {
namespace {

void IndexFits(Op& op, const Size& index, const Claim& unused, int64_t axis,
               std::string_view aside = "") {
  const Size size = op.Dim(0, axis);
  if (index.expr.unknown()) return;
  op.Require(unused || (index < size && index >= 0 - size), kIndexOutOfRange,
             {"has the index ", index, ", but axis ", axis, " of ", op.Name(0), aside, " has only ",
              size});
}

// The known elements of operand 1 index `width` axes of operand 0 in turn, from `first_axis` on.
void IndicesInRange(Op& op, int64_t first_axis, int64_t width) {
  if (width <= 0) return;
  const ir::Type& indices = op.At(1);
  Claim unused = false;
  for (const Size& size : op.Shape(1)) unused = unused || size == 0;
  if (op.Ranked(1) && indices.values.empty()) {
    op.Require(unused || op.Dim(0, first_axis) > 0, kIndexOutOfRange,
               {"has indices, but axis ", first_axis, " of ", op.Name(0), " is empty",
                op.Dim(0, first_axis).source});
  }
  if (indices.extremes.empty()) {
    const bool open =
        !std::ranges::all_of(Between(op.Shape(0), first_axis, first_axis + width), &Size::known);
    // The last one that is out of range tends to be the largest, which tells how far off the sizes
    // are.
    if (!open || indices.values.size() <= ir::kMaxRank) {
      for (size_t i = indices.values.size(); i-- > 0 && !op.failed();)
        IndexFits(op, op.Value(1, i), false, first_axis + static_cast<int64_t>(i) % width);
      return;
    }
  }
  const std::vector<Span> columns = width > 1 ? ColumnsOf(op, 1) : std::vector<Span>();
  for (int64_t i = 0; i < std::ssize(columns); ++i) {
    IndexFits(op, columns[i].greatest, unused, first_axis + i);
    IndexFits(op, columns[i].least, unused, first_axis + i);
  }
  const std::optional<Span> span = columns.empty() ? SpanOf(op, 1) : std::nullopt;
  if (!span) return;
  // An extreme may belong to any of the axes, so it is a fault only if it fits none.
  int64_t longest = first_axis;
  for (int64_t axis = first_axis; axis < first_axis + width && width > 1; ++axis) {
    if (!op.Dim(0, axis).known()) return;
    if (op.Dim(0, axis).number() > op.Dim(0, longest).number()) longest = axis;
  }
  for (const Size& index : {span->greatest, span->least})
    IndexFits(op, index, unused, longest, width > 1 ? ", the longest that it indexes," : "");
}

std::optional<int64_t> GiveGathered(Op& op, int64_t given) {
  op.NeedRank(0, 1, kAnyRank);
  const std::optional<int64_t> axis = op.Axis(0, given);
  if (!axis) return axis;
  IndicesInRange(op, *axis, 1);
  const Sizes data = op.Shape(0);
  if (op.Ranked(1))
    op.Give(Joined(Joined(Between(data, 0, *axis), op.Shape(1)), Between(data, *axis + 1)));
  return axis;
}

void Gather(Op& op) {
  const std::optional<int64_t> axis = GiveGathered(op, op.Int("axis", 0));
  const std::span<const int64_t> dims = op.At(0).dims;
  if (!axis || op.At(0).values.empty() || !SmallShape(op)) return;
  const int64_t width = CountOf(dims.subspan(*axis + 1));
  Elements out;
  for (int64_t row = 0; row < CountOf(dims.first(*axis)); ++row) {
    for (size_t i = 0; i < op.At(1).values.size(); ++i) {
      const Size index = op.Value(1, i);
      const auto at = index.known() ? NormalAxis(index.number(), dims[*axis]) : std::nullopt;
      for (int64_t k = 0; k < width; ++k)
        out.push_back(at ? op.ElementAt(0, (row * dims[*axis] + *at) * width + k) : Element());
    }
  }
  GiveElements(op, std::move(out));
}

void GatherBlockQuantized(Op& op) {
  op.SameRank(0, 2);
  GiveGathered(op, op.Int("gather_axis", 0));
  std::optional<Sizes>& dims = op.results()[0].dims;
  // A byte holds several elements.
  if (dims && !dims->empty() && op.At(0).dtype == ir::DType::kU8)
    dims->back() = dims->back() * (Size(8) / op.Int("bits", 4));
}

void ByElement(Op& op) {
  op.NeedRank(0, 1, kAnyRank);
  op.SameRank(0, 1);
  const std::optional<int64_t> indexed = op.Axis(0, op.Int("axis", 0));
  for (int64_t axis = 0; indexed && axis < op.Rank(0); ++axis) {
    if (axis == *indexed) continue;
    op.Require(
        op.Dim(1, axis) <= op.Dim(0, axis), kSizeMismatch,
        {"needs indices that are no larger than its data, but on axis ", axis, " ", op.Name(0),
         " has ", op.Dim(0, axis), " and ", op.Name(1), " has ", op.Dim(1, axis)});
  }
  if (indexed) IndicesInRange(op, *indexed, 1);
}

void GatherElements(Op& op) {
  ByElement(op);
  op.GiveLike(1);
}

void ScatterElements(Op& op) {
  op.Choice("reduction", "none add mul max min", kRunsAnyway);
  op.SameShape(1, 2);
  ByElement(op);
  op.GiveLike(0);
}

// The shape of what the indices select.
std::optional<Sizes> Selected(Op& op) {
  op.NeedRank(0, 1, kAnyRank);
  const int64_t batch = op.Int("batch_dims", 0);
  op.Require(batch >= 0 && std::cmp_less(batch, ir::kMaxRank), kBadAttribute,
             {"cannot have ", batch, " batch_dims"});
  if (op.failed()) return std::nullopt;
  op.NeedRank(1, batch + 1, kAnyRank);
  for (int64_t axis = 0; axis < batch; ++axis)
    op.Equal(kRunsAnyway, "equal batch sizes", op.Dim(0, axis), op.Dim(1, axis));
  const Size width = op.Dim(1, -1);
  op.LeaveUndecided(width);
  if (!width.known() || !op.Ranked(0)) return std::nullopt;
  op.NeedRank(0, std::min<int64_t>(width.number(), INT32_MAX) + batch, kAnyRank);
  if (op.failed()) return std::nullopt;
  IndicesInRange(op, batch, width.number());
  return Joined(Between(op.Shape(1), 0, op.Rank(1) - 1),
                Between(op.Shape(0), batch + width.number()));
}

void GatherND(Op& op) { op.Give(Selected(op)); }

void ScatterND(Op& op) {
  op.Choice("reduction", "none add mul max min", kRunsAnyway);
  if (const std::optional<Sizes> selected = Selected(op)) {
    op.NeedRank(2, std::ssize(*selected));
    for (int64_t axis = 0; axis < std::ssize(*selected); ++axis) {
      op.Equal(kSizeMismatch,
               axis < op.Rank(1) - 1 ? "one update for each index"
                                     : "updates of the shape that they replace",
               (*selected)[axis], op.Dim(2, axis));
    }
  }
  op.GiveLike(0);
}

void TensorScatter(Op& op) {
  op.Choice("mode", "linear circular");
  op.SameRank(0, 1);
  const std::optional<int64_t> written = op.Axis(0, op.Int("axis", -2));
  for (int64_t axis = 0; written && axis < op.Rank(0); ++axis) {
    if (axis != *written)
      op.Equal(kSizeMismatch, "equal sizes off its axis", op.Dim(0, axis), op.Dim(1, axis));
  }
  op.OnePer(2, "one index for each batch", op.Dim(0, 0));
  op.GiveLike(0);
}

void OneHot(Op& op) {
  op.NeedRank(0, 1, kAnyRank);
  op.NeedRank(1, 0, 1);
  op.NeedScalar(1);
  op.NeedRank(2, 1);
  op.NeedSize(2, 0, 2, "an off and an on value");
  const Element given = Convert(op.types(), op.At(1).dtype, ir::DType::kI64, op.ElementAt(1, 0));
  const Size depth(op.types().ExprOf(given.value), given.source);
  op.Require(depth > 0, kBadValue, {"needs a depth of 1 or more, but got ", depth});
  const std::optional<int64_t> axis = op.Axis(0, op.Int("axis", -1), 1);
  if (!axis) return;
  Sizes dims = op.Shape(0);
  dims.insert(dims.begin() + *axis, depth);
  op.Give(dims);
}

bool IsNonZero(const ir::Type& tensor, ir::Scalar value) {
  return ir::IsFloat(tensor.dtype) ? value.as_float() != 0 : value.as_int() != 0;
}

// How many of the first `limit` elements of an operand are not zero, if that is known.
Size CountNonZero(const Op& op, size_t i, const Size& limit) {
  if (!op.At(i).is_constant() || !limit.known()) return {};
  const std::span<const ir::Scalar> values = op.At(i).values;
  return std::ranges::count_if(values.first(std::min<size_t>(values.size(), limit.number())),
                               [&](ir::Scalar value) { return IsNonZero(op.At(i), value); });
}

void Compress(Op& op) {
  op.NeedRank(1, 1);
  op.NeedRank(0, 1, kAnyRank);
  if (!op.HasAttribute("axis")) return op.Give(Sizes{CountNonZero(op, 1, op.ElementCount(0))});
  const std::optional<int64_t> axis = op.Axis(0, op.Int("axis", 0));
  if (!axis) return;
  Sizes dims = op.Shape(0);
  dims[*axis] = CountNonZero(op, 1, dims[*axis]);
  op.Give(dims);
}

void NonZero(Op& op) {
  const ir::Type& tensor = op.At(0);
  // Exporters count from 0 by asking for the places of a tensor of ones.
  const std::optional<Span> span = SpanOf(op, 0);
  const bool has_no_zero = span && (span->least > 0).holds();
  const Size count = has_no_zero ? op.ElementCount(0) : CountNonZero(op, 0, op.ElementCount(0));
  // onnxruntime gives a scalar one coordinate.
  op.Give(Sizes{op.Rank(0) > 0 ? op.Rank(0) : Size(), count});
  if (tensor.is_constant() && SmallShape(op)) {
    const Ints strides = StridesOf(tensor.dims);
    Elements places;
    for (size_t axis = 0; axis < strides.size(); ++axis) {
      for (int64_t i = 0; i < std::ssize(tensor.values); ++i) {
        if (IsNonZero(tensor, tensor.values[i]))
          places.push_back({ir::Scalar::Int(i / strides[axis] % tensor.dims[axis]),
                            op.Dim(0, static_cast<int64_t>(axis)).source});
      }
    }
    GiveElements(op, std::move(places));
  }
  if (has_no_zero && op.Rank(0) == 1) GiveSpans(op, {{Span{0, count - 1}}});
}

void Unique(Op& op) {
  const Size count(op.types().exprs().NewSymbol({0, ir::kInfinity}), {});
  Sizes dims = {count};
  Size items = op.ElementCount(0);
  if (op.HasAttribute("axis")) {
    const std::optional<int64_t> axis = op.Axis(0, op.Int("axis", 0));
    if (!axis) return;
    dims = op.Shape(0);
    items = std::exchange(dims[*axis], count);
  }
  op.Give(dims);
  for (size_t output = 1; output < op.outputs(); ++output) op.Give(output, Sizes{count});
  // onnxruntime's own Unique lacks the indices of first occurrences.
  op.Give(op.version() == 1 ? 1 : 2, Sizes{items});
}

void ReverseSequence(Op& op) {
  const int64_t batch = op.Int("batch_axis", 1);
  const int64_t time = op.Int("time_axis", 0);
  op.Require((batch == 0 && time == 1) || (batch == 1 && time == 0), kBadAttribute,
             {"needs the axes 0 and 1 for batch and time, but got ", batch, " and ", time});
  op.NeedRank(0, 2, kAnyRank);
  op.OnePer(1, "one length for each sequence", op.Dim(0, batch));
  if (const std::optional<Span> lengths = SpanOf(op, 1)) {
    op.Require(lengths->least >= 0 && lengths->greatest <= op.Dim(0, time), kBadValue,
               {"needs lengths from 0 to ", op.Dim(0, time), ", but they go from ", lengths->least,
                " to ", lengths->greatest});
  }
  op.GiveLike(0);
}

constexpr std::array kRows = std::to_array<Definition>({
    {"Gather", Gather, Flow::kMoved, Only(1)},
    {"ms:GatherBlockQuantized", GatherBlockQuantized, Flow::kData, Only(1)},
    {"GatherElements", GatherElements, Flow::kData, Only(1)},
    {"Scatter ScatterElements", ScatterElements, Flow::kData, Only(1)},
    {"GatherND ms:GatherND", GatherND, Flow::kData, Only(1)},
    {"ScatterND", ScatterND, Flow::kData, Only(1)},
    {"TensorScatter", TensorScatter},
    {"OneHot", OneHot, Flow::kData, Only(1)},
    {"Compress", Compress},
    {"NonZero", NonZero, Flow::kComputed},
    {"Unique ms:Unique", Unique},
    {"ReverseSequence", ReverseSequence, Flow::kData, Only(1)},
});

}  // namespace

Family IndexingFamily() { return kRows; }

}  // namespace irtrace::onnx
