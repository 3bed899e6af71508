// Operators that join, cut, repeat and pad.

#include <algorithm>
#include <array>
#include <numeric>

#include "irtrace/ir/onnx/ops/definitions.h"
#include "irtrace/ir/onnx/ops/elements.h"
#include "irtrace/ir/onnx/ops/joining.h"
#include "irtrace/ir/onnx/ops/op.h"

namespace irtrace::onnx {
namespace {

// Exporters write a large number for "to the end". No open size is taken to reach it.
constexpr int64_t kEndless = 999'999'999;

void GiveJoinedSpans(Op& op, int64_t axis) {
  const bool side_by_side = axis == std::ssize(*op.results()[0].dims) - 1;
  std::vector<Span> columns;
  bool has_columns = side_by_side;
  std::optional<Span> whole;
  bool has_whole = true;
  for (size_t i = 0; i < op.count(); ++i) {
    if (op.At(i).size() == 0) continue;
    const std::optional<Span> span = SpanOf(op, i);
    if (!span) return;
    const std::vector<Span> own = has_columns ? ColumnsOf(op, i) : std::vector<Span>();
    has_columns &= !own.empty();
    columns.insert(columns.end(), own.begin(), own.end());
    has_whole &= (op.Dim(i, axis) > 0).holds();
    whole =
        whole ? Span{Min(whole->least, span->least), Max(whole->greatest, span->greatest)} : span;
  }
  if (has_columns) GiveSpans(op, columns);
  if (op.results()[0].extremes.empty() && has_whole && whole) GiveSpans(op, {&*whole, 1});
}

void Concat(Op& op) {
  std::vector<size_t> operands(op.count());
  std::iota(operands.begin(), operands.end(), 0);
  const std::optional<int64_t> axis = GiveJoined(op, operands);
  if (!axis || op.failed()) return;
  const bool has_values =
      std::ranges::any_of(operands, [&](size_t i) { return op.At(i).has_values; });
  if (const std::optional<Ints> dims = has_values ? SmallShape(op) : std::nullopt) {
    const int64_t rows = CountOf(std::span(*dims).first(*axis));
    const int64_t inner = CountOf(std::span(*dims).subspan(*axis + 1));
    Elements out;
    for (int64_t row = 0; row < rows; ++row) {
      for (const size_t i : operands) {
        const int64_t width = op.Dim(i, *axis).number() * inner;
        for (int64_t k = 0; k < width; ++k) out.push_back(op.ElementAt(i, row * width + k));
      }
    }
    GiveElements(op, std::move(out));
  }
  if (op.results()[0].elements.empty()) GiveJoinedSpans(op, *axis);
}

Sizes EvenParts(Op& op, const Size& size, int64_t axis) {
  const auto count = static_cast<int64_t>(op.outputs());
  op.Require(op.version() < 18 || op.HasAttribute("num_outputs"), kBadAttribute,
             {"needs the sizes of its parts, or num_outputs"});
  const int64_t stated = op.Int("num_outputs", count);
  // From opset 18 the last part may be smaller.
  Sizes parts(count, CeilDiv(size, stated));
  parts.back() = size - parts[0] * (count - 1);
  op.Require(stated == count || (parts.back() > 0 && parts.back() <= parts[0]), kSplitMismatch,
             {"has ", Count{count, "output"}, ", but num_outputs is ", stated});
  Claim fits = op.version() < 18 ? size % count == 0 : parts.back() > 0;
  fits.open |= size.open();
  op.Require(
      fits, kSplitMismatch,
      {"cannot cut the ", size, " on axis ", axis, " of ", op.Name(0), " into ", count, " parts"});
  return op.version() < 18 ? Sizes(count, size / count) : parts;
}

void Split(Op& op) {
  op.NeedPositive("num_outputs");
  op.NeedRank(1, 1);
  const std::optional<int64_t> axis = op.Axis(0, op.Int("axis", 0));
  if (!axis) return;
  const Size size = op.Dim(0, *axis);
  const auto count = static_cast<int64_t>(op.outputs());
  Sizes parts = op.List(1, "split").value_or(Sizes(count));
  if (parts.empty()) {
    parts = EvenParts(op, size, *axis);
  } else {
    op.Require(!op.HasAttribute("num_outputs"), kBadAttribute,
               {"takes the sizes of its parts or num_outputs, but not both"});
    op.Require(std::ssize(parts) == count, kSplitMismatch,
               {"has ", Count{count, "output"}, ", but the sizes are ", parts});
    for (const Size& part : parts)
      op.Require(part >= 0, kBadValue, {"needs sizes of 0 or more, but got ", parts});
    const Size total = std::accumulate(parts.begin(), parts.end(), Size(0));
    op.Require(total == size, kSplitMismatch,
               {"cuts ", parts, ", which is ", total.untraced(), " in all, but axis ", *axis,
                " of ", op.Name(0), " has ", size, total.source});
  }
  if (op.failed()) return;
  Sizes dims = op.Shape(0);
  Size start = 0;
  for (int64_t output = 0; output < count; start = start + parts[output++]) {
    dims[*axis] = parts[output];
    op.Give(output, dims);
    const std::optional<Ints> small = SmallShape(op, output);
    if (!small || op.At(0).values.empty() || !start.known()) continue;
    const Ints strides = StridesOf(op.At(0).dims);
    GiveElements(op, Strided(op, 0, *small, start.number() * strides[*axis], strides), output);
  }
}

// A bound of a slice as a place on the axis, between `least` and `greatest`.
Size Clamped(const Size& bound, const Size& size, const Size& least, const Size& greatest) {
  if (!size.known() && bound.number() >= kEndless) return greatest;
  if (!size.known() && bound.number() <= -kEndless) return least;
  if (bound.known() && bound.number() >= 0) return Max(Min(bound, greatest), least);
  return Max(Min(Select(bound < 0, size + bound, bound), greatest), least);
}

struct Cut {
  Size first;
  Size count;
};

Cut CutOf(const Size& size, const Size& start, const Size& end, const Size& step) {
  if ((step > 0).holds()) {
    const Size first = Clamped(start, size, 0, size);
    const Size length = Clamped(end, size, 0, size) - first;
    return {first, Max(step.number() >= kEndless ? Min(length, 1) : CeilDiv(length, step), 0)};
  }
  if (!(step < 0).holds()) return {};
  // onnxruntime reads the largest integers as "to the end" in either direction.
  const Size first = Min(Clamped(start, size, 0, size), size - 1);
  const Size length =
      first - (end.is(INT32_MAX) || end.is(INT64_MAX) ? -1 : Clamped(end, size, -1, size - 1));
  return {first, Max(step.number() <= -kEndless ? Min(length, 1) : CeilDiv(length, 0 - step), 0)};
}

void Slice(Op& op) {
  for (size_t i = 1; i < op.count(); ++i) {
    op.NeedRank(i, 1);
    op.Equal(kSizeMismatch, "lists of one length", op.Dim(1, 0), op.Dim(i, 0));
  }
  op.NeedRank(0, 1, kAnyRank);
  if (!op.Ranked(0)) return;
  const std::optional<Sizes> starts = op.List(1, "starts");
  std::optional<Ints> axes = op.Numbers(3, "axes");
  if (starts && axes && axes->empty()) {
    op.NeedRank(0, std::ssize(*starts), kAnyRank);
    axes->resize(starts->size());
    std::iota(axes->begin(), axes->end(), 0);
  }
  if (axes) axes = op.Axes(0, *axes);
  if (!axes || (axes->empty() && !starts)) return op.Give(Sizes(op.Rank(0)));
  const Sizes firsts = starts.value_or(Sizes(axes->size()));
  const Sizes ends = op.List(2, "ends").value_or(Sizes(axes->size()));
  const Sizes steps = op.Has(4) ? op.List(4).value_or(Sizes(axes->size())) : Sizes(axes->size(), 1);
  op.Require(
      firsts.size() == axes->size() && ends.size() == axes->size() && steps.size() == axes->size(),
      kBadAttribute, {"needs starts, ends and axes of one length"});
  if (op.failed()) return;
  Sizes dims = op.Shape(0);
  Ints strides = op.At(0).values.empty() ? Ints(dims.size()) : StridesOf(op.At(0).dims);
  Size offset = 0;
  for (size_t i = 0; i < axes->size(); ++i) {
    op.Require(steps[i] != 0, kBadValue, {"cannot take a step of 0", steps[i].source});
    const int64_t axis = (*axes)[i];
    const Cut cut = CutOf(dims[axis], firsts[i], ends[i], steps[i]);
    dims[axis] = cut.count;
    offset = steps[i].known() ? offset + cut.first * strides[axis] : Size();
    strides[axis] = cut.count.number() > 1 ? (strides[axis] * steps[i]).number() : 0;
  }
  op.Give(dims);
  const std::optional<Ints> small = op.At(0).values.empty() ? std::nullopt : SmallShape(op);
  if (small && offset.known()) GiveElements(op, Strided(op, 0, *small, offset.number(), strides));
}

void Expand(Op& op) {
  op.Require(op.Rank(1) <= 1, kRunsAnyway,
             {"needs a list of sizes, but ", op.Name(1), " is ", ShapeOf{1}});
  std::optional<Sizes> dims = op.List(1);
  if (!dims) return;
  for (const Size& size : *dims)
    op.Require(size >= 0, kBadValue,
               {"needs sizes of 0 or more, but ", op.Name(1), " holds ", size});
  if (!op.Ranked(0)) return;
  dims = Joined(Sizes(std::max<int64_t>(op.Rank(0) - std::ssize(*dims), 0), 1), *dims);
  for (int64_t axis = 0; axis < op.Rank(0); ++axis) {
    const Size own = op.Dim(0, axis);
    Size& wanted = (*dims)[dims->size() - op.Rank(0) + axis];
    wanted = op.Broadcast(
        own, wanted, kBroadcastMismatch,
        {"cannot stretch axis ", axis, " of ", ShapeOf{0, false}, " from ", own, " to ", wanted});
  }
  op.Give(dims);
  if (const std::optional<Ints> small = op.At(0).values.empty() ? std::nullopt : SmallShape(op))
    GiveElements(op, Stretched(op, 0, *small));
  KeepSpans(op, true);
}

void Tile(Op& op) {
  if (op.version() < 6 || !op.Ranked(0)) return;
  op.NeedRank(1, 1);
  op.NeedSize(1, 0, op.Rank(0), "a count for each axis");
  Sizes dims = op.Shape(0);
  for (size_t axis = 0; axis < dims.size(); ++axis) {
    const Size times = op.Value(1, axis);
    op.Require(times >= 0, kBadValue,
               {"needs counts of 0 or more, but ", op.Name(1), " holds ", times});
    dims[axis] = dims[axis].is(1) ? times : dims[axis] * times;
  }
  op.Give(dims);
  if (const std::optional<Ints> small = op.At(0).values.empty() ? std::nullopt : SmallShape(op)) {
    // Each axis is a repeat, which does not move, and then the axis itself.
    const std::span<const int64_t> own = op.At(0).dims;
    const Ints own_strides = StridesOf(own);
    Ints split;
    Ints strides;
    for (size_t axis = 0; axis < own.size(); ++axis) {
      split.insert(split.end(), {(*small)[axis] / own[axis], own[axis]});
      strides.insert(strides.end(), {0, own_strides[axis]});
    }
    GiveElements(op, Strided(op, 0, split, 0, strides));
  }
  KeepSpans(op, true);
}

Size Padded(Op& op, std::string_view mode, int64_t axis, const Size& before, const Size& after) {
  const Size size = op.Dim(0, axis);
  const Size padded = size + before + after;
  op.Require(padded >= 0, kBadValue,
             {"cannot pad the ", size, " on axis ", axis, " of ", op.Name(0), " by ",
              before.untraced(), " and ", after.untraced()});
  if (mode == "constant") return padded;
  const Size kept = size + Min(before, 0) + Min(after, 0);
  const Size most = Max(before, after);
  const auto need = [&](const Claim& claim, const Rule& rule) {
    op.Require(claim, rule,
               {"cannot add ", Max(most, 0).untraced(), " in ", mode, " mode to the ", kept,
                " on axis ", axis, " of ", op.Name(0)});
  };
  need((size == 0 && padded == 0) || (kept >= 1 && (mode != "reflect" || most <= 0 || kept >= 2)),
       kBadValue);
  if (mode == "reflect") need(most <= 0 || most < kept, kRunsAnyway);
  return padded;
}

void Pad(Op& op) {
  const std::string_view mode = op.Choice("mode", "constant reflect edge wrap");
  op.NeedScalar(2);
  if (!op.Ranked(0)) return;
  std::optional<Ints> axes = op.Numbers(3);
  if (!op.Has(3)) {
    axes = Ints(op.Rank(0));
    std::iota(axes->begin(), axes->end(), 0);
  }
  if (axes) axes = op.Axes(0, *axes);
  if (!axes) return op.Give(Sizes(op.Rank(0)));
  const int64_t count = std::ssize(*axes);
  op.NeedRank(1, 1, 2);
  op.NeedSize(1, -1, 2 * count, "two pads for each axis");
  const Sizes pads = op.List(1, op.version() < 2 ? "paddings" : "pads").value_or(Sizes(2 * count));
  op.Require(std::ssize(pads) == 2 * count, kBadAttribute,
             {"needs two pads for each axis of ", ShapeOf{0}, ", but got ", pads});
  if (op.failed()) return;
  Sizes dims = op.Shape(0);
  for (int64_t i = 0; i < count; ++i)
    dims[(*axes)[i]] = Padded(op, mode, (*axes)[i], pads[i], pads[i + count]);
  op.Give(dims);

  // Exporters pad lists of pads.
  const std::optional<Ints> small = op.At(0).has_values ? SmallShape(op) : std::nullopt;
  if (!small || count != 1 || op.Rank(0) != 1 || mode != "constant" || !pads[0].known() ||
      op.version() < 11)
    return;
  Elements out((*small)[0], op.Has(2) ? op.ElementAt(2, 0) : Element{ir::Scalar::Int(0)});
  for (int64_t i = 0; i < std::ssize(out); ++i) {
    const Size from = i - pads[0];
    if ((from >= 0 && from < op.Dim(0, 0)).holds()) out[i] = op.ElementAt(0, from.number());
  }
  GiveElements(op, std::move(out));
}

void Trilu(Op& op) {
  op.NeedRank(0, 2, kAnyRank);
  op.NeedScalar(1);
  op.GiveLike(0);
}

void Unfold(Op& op) {
  op.NeedPositive("size");
  op.NeedPositive("step");
  const std::optional<int64_t> axis = op.Axis(0, op.Int("dim", -1));
  if (!axis) return;
  const Size window = op.Int("size", 1);
  Sizes dims = op.Shape(0);
  op.Require(dims[*axis] >= window, kKernelTooLarge,
             {"has a window of ", window, ", but axis ", *axis, " of ", op.Name(0), " has only ",
              dims[*axis]});
  dims[*axis] = (dims[*axis] - window) / op.Int("step", 1) + 1;
  op.Give(Joined(dims, {&window, 1}));
}

constexpr std::array kRows = std::to_array<Definition>({
    {"Concat", Concat, Flow::kMoved},
    {"Split", Split, Flow::kMoved, Only(1)},
    {"Slice DynamicSlice", Slice, Flow::kMoved, From(1)},
    {"Expand", Expand, Flow::kMoved, Only(1)},
    {"Tile", Tile, Flow::kMoved, From(1)},
    {"Pad ms:Pad", Pad, Flow::kMoved, Only(1) | Only(3)},
    {"Trilu ms:Trilu", Trilu},
    {"ms:UnfoldTensor", Unfold},
});

}  // namespace

Family SlicingFamily() { return kRows; }

}  // namespace irtrace::onnx
