// Gather and scatter.

#include <array>

#include "irtrace/ir/onnx/ops/checks/checker.h"

namespace irtrace::onnx {
namespace {

// An extreme may belong to any of the axes, so it is a fault only if it fits none.
void ExtremesInRange(Checker& c, ir::Extremes extremes, int64_t first_axis, int64_t width) {
  int64_t longest = first_axis;
  for (int64_t i = 0; i < width; ++i) {
    if (c.Dim(0, first_axis + i) < 0) return;
    if (c.Dim(0, first_axis + i) > c.Dim(0, longest)) longest = first_axis + i;
  }
  const ir::Dim size = c.Dim(0, longest);
  for (const int64_t index : {extremes.greatest, extremes.least}) {
    if (width <= 0 || NormalAxis(index, size)) continue;
    c.Fail(kIndexOutOfRange, {c.Blame({0, longest})}, "has the index ", index, ", but axis ",
           longest, " of ", c.Name(0), width > 1 ? ", the longest that it indexes," : "",
           " has only ", size);
  }
}

// The known elements of operand 1 index `width` axes of operand 0 in turn, from `first_axis` on.
void IndicesInRange(Checker& c, int64_t first_axis, int64_t width) {
  if (const auto& extremes = c.At(1).extremes)
    return ExtremesInRange(c, *extremes, first_axis, width);
  const auto indices = c.At(1).values;
  // The last one that is out of range tends to be the largest, which tells how far off the sizes
  // are.
  for (size_t i = indices.size(); width > 0 && i-- > 0;) {
    const int64_t axis = first_axis + static_cast<int64_t>(i) % width;
    const ir::Dim size = c.Dim(0, axis);
    if (size < 0 || !indices[i].known() || NormalAxis(indices[i].as_int(), size)) continue;
    return c.Fail(kIndexOutOfRange, {c.BlameValue(1, i), c.Blame({0, axis})}, "has the index ",
                  indices[i].as_int(), ", but axis ", axis, " of ", c.Name(0), " has only ", size);
  }
}

void Gather(Checker& c) {
  c.NeedRankAtLeast(0, 1);
  if (const auto axis = c.NeedAxis(0, c.Int("axis", 0)))
    IndicesInRange(c, static_cast<int64_t>(*axis), 1);
}

void Elements(Checker& c) {
  c.SameRank(0, 1);
  c.SameShape(1, 2);
  const auto indexed = c.NeedAxis(0, c.Int("axis", 0));
  for (int64_t axis = 0; indexed && axis < c.Rank(0); ++axis) {
    if (std::cmp_equal(axis, *indexed) || c.Dim(0, axis) < 0 || c.Dim(1, axis) <= c.Dim(0, axis))
      continue;
    c.Equal(kSizeMismatch, "indices that are no larger than its data", {0, axis}, {1, axis});
  }
  Gather(c);
}

void GatherND(Checker& c) {
  c.NeedRankAtLeast(0, 1);
  c.NeedRankAtLeast(1, 1);
  const int64_t batch = c.Int("batch_dims", 0);
  if (batch < 0 || batch > static_cast<int64_t>(ir::kMaxRank))
    return c.Fail(kBadAttribute, {}, "cannot have ", batch, " batch_dims");
  c.NeedRankAtLeast(1, batch + 1);
  for (int64_t axis = 0; axis < batch; ++axis)
    c.Equal(kSizeMismatch, "equal batch sizes", {0, axis}, {1, axis});
  const ir::Dim width = c.Dim(1, -1);
  if (width >= 0) c.NeedRankAtLeast(0, Plus(width, batch));
  IndicesInRange(c, batch, width);
}

void ScatterND(Checker& c) {
  GatherND(c);
  const ir::Dim width = c.Dim(1, -1);
  if (c.fault() || c.Rank(0) < 0 || width < 0) return;
  const int64_t listed = c.Rank(1) - 1;
  c.NeedRank(2, listed + c.Rank(0) - width);
  for (int64_t axis = 0; axis < listed; ++axis)
    c.Equal(kSizeMismatch, "one update for each index", {1, axis}, {2, axis});
  for (int64_t axis = width; axis < c.Rank(0); ++axis) {
    c.Equal(kSizeMismatch, "updates of the shape that they replace", {0, axis},
            {2, listed + axis - width});
  }
}

void OneHot(Checker& c) {
  c.NeedAxis(0, c.Int("axis", -1), 1);
  c.NeedScalar(1);
  c.NeedRank(2, 1);
  c.NeedSize({2, 0}, 2, "an off and an on value");
}

void Compress(Checker& c) {
  c.NeedRank(1, 1);
  if (c.Attribute<int64_t>("axis") != nullptr) c.NeedAxis(0, c.Int("axis", 0));
}

void ReverseSequence(Checker& c) {
  c.NeedRankAtLeast(0, 2);
  c.OnePer(1, "one length for each sequence", {0, c.Int("batch_axis", 1)});
}

constexpr std::array kRows = std::to_array<CheckRow>({
    {"Gather", Gather},
    {"GatherElements ScatterElements Scatter", Elements},
    {"GatherND", GatherND},
    {"ScatterND", ScatterND},
    {"OneHot", OneHot},
    {"Compress", Compress},
    {"ReverseSequence", ReverseSequence},
});

}  // namespace

std::span<const CheckRow> IndexingChecks() { return kRows; }

}  // namespace irtrace::onnx
