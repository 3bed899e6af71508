// Operators that reshape, join, cut, pad and resize.

#include <algorithm>
#include <array>
#include <utility>

#include "irtrace/ir/onnx/ops/checks/checker.h"
#include "irtrace/trace/text.h"

namespace irtrace::onnx {
namespace {

// How many leading sizes of each list hold the same number of elements, at most.
std::pair<size_t, size_t> MatchingLead(const Ints& a, const Ints& b) {
  std::pair<size_t, size_t> lead;
  size_t i = 0;
  size_t j = 0;
  for (ir::Dim left = 1, right = 1; left > 0 && right > 0;) {
    if (left == right) lead = {i, j};
    const bool take_left = left <= right;
    const bool take_right = right <= left;
    if ((take_left && i == a.size()) || (take_right && j == b.size())) break;
    if (take_left) left = Times(left, a[i++]);
    if (take_right) right = Times(right, b[j++]);
  }
  return lead;
}

// The sizes at both ends that match up are innocent. Of the rest, each side's first is blamed.
std::vector<ir::Culprit> ReshapeCulprits(const Checker& c, const Ints& target) {
  const Ints dims(c.At(0).dims.begin(), c.At(0).dims.end());
  const auto [dims_lead, target_lead] = MatchingLead(dims, target);
  const auto [dims_tail, target_tail] =
      MatchingLead({dims.rbegin(), dims.rend()}, {target.rbegin(), target.rend()});
  const auto blamed = [](const Ints& sizes, size_t lead, size_t tail) {
    for (size_t i = lead; i + tail < sizes.size(); ++i) {
      if (sizes[i] > 1) return i;
    }
    return std::min(lead, sizes.size() - 1);
  };
  if (dims.empty() || target.empty()) return {Checker::BlameShape(0)};
  size_t stated = blamed(target, target_lead, target_tail);
  if (target[stated] <= 0) stated = std::ranges::max_element(target) - target.begin();
  return {{0, ir::Culprit::Part::kDim, blamed(dims, dims_lead, dims_tail)},
          Checker::BlameValue(1, stated)};
}

void Reshape(Checker& c) {
  c.NeedRank(1, 1);
  const std::optional<Ints> target = c.version() >= 5 ? c.Values(1) : std::nullopt;
  if (!target) return;
  if (std::ranges::count(*target, -1) > 1 ||
      std::ranges::any_of(*target, [](int64_t size) { return size < -1; })) {
    return c.Fail(kBadValue, {}, "needs sizes of 0 or more and at most one -1, but the target is ",
                  c.List(*target));
  }
  // A size that is copied cancels out, even if it is not known.
  Ints from(c.At(0).dims.begin(), c.At(0).dims.end());
  Ints to;
  for (size_t i = 0; i < target->size(); ++i) {
    const int64_t size = (*target)[i];
    if (size != 0 || c.Int("allowzero", 0) != 0) {
      if (size != -1) to.push_back(size);
    } else if (c.Rank(0) >= 0 && i >= from.size()) {
      return c.Fail(kReshapeMismatch, {c.BlameShape(0)}, "cannot copy axis ", i, " for the target ",
                    c.List(*target), ", since ", c.Shape(0), " has rank ", c.Rank(0));
    } else if (c.Rank(0) >= 0) {
      from[i] = from[i] < 0 ? 1 : from[i];
      to.push_back(from[i]);
    }
  }
  const std::optional<int64_t> have = c.Rank(0) >= 0 ? ir::Product(from) : std::nullopt;
  const std::optional<int64_t> want = ir::Product(to);
  const bool infers = std::ranges::count(*target, -1) == 1;
  if (!have || (want && (infers ? *want == 0 || *have % *want == 0 : *have == *want))) return;
  c.Fail(
      kReshapeMismatch, ReshapeCulprits(c, *target), "cannot turn ", c.Shape(0), " into ",
      c.List(*target), ": ", Counted(*have, "element"),
      !want ? " are too few" : absl::StrCat(infers ? " are no multiple of " : " are not ", *want));
}

void Concat(Checker& c) {
  const int64_t given_axis = c.Int("axis", 1);
  std::optional<size_t> ranked;
  std::array<std::optional<size_t>, ir::kMaxRank> deciding;
  for (size_t i = 0; i < c.count() && !c.fault(); ++i) {
    if (c.Rank(i) < 0) continue;
    if (!ranked) ranked = i;
    c.SameRank(*ranked, i);
    const auto joined = c.NeedAxis(i, given_axis);
    // Runtimes skip an operand that is empty.
    for (int64_t axis = 0; joined && axis < c.Rank(i) && c.At(i).size() != 0; ++axis) {
      if (std::cmp_equal(axis, *joined) || c.Dim(i, axis) < 0) continue;
      if (!deciding[axis]) deciding[axis] = i;
      const size_t first = *deciding[axis];
      if (c.Dim(first, axis) == c.Dim(i, axis)) continue;
      c.Fail(kConcatMismatch, {c.Blame({first, axis}), c.Blame({i, axis})},
             "needs equal sizes off axis ", *joined, ", but axis ", axis, " is ",
             c.Dim(first, axis), " and ", c.Dim(i, axis));
    }
  }
}

void Split(Checker& c) {
  const int64_t axis = c.Int("axis", 0);
  c.NeedAxis(0, axis);
  c.NeedPositive("num_outputs");
  const ir::Dim size = c.Dim(0, axis);
  const auto parts = static_cast<int64_t>(c.outputs());
  const std::optional<Ints> sizes = c.ListOrOperand("split", 1);
  if (!sizes) return;
  if (sizes->empty()) {
    if (c.Int("num_outputs", parts) != parts) {
      c.Fail(kSplitMismatch, {}, "has ", Counted(parts, "output"), ", but num_outputs is ",
             c.Int("num_outputs", 0));
    }
    // From opset 18 the last part may be smaller.
    const bool fits = size < 0 || parts == 0 || size % parts == 0 ||
                      (c.version() >= 18 && Times(size / parts + 1, parts - 1) <= size);
    if (!fits)
      c.Fail(kSplitMismatch, {c.Blame({0, axis})}, "cannot cut the ", size, " on axis ",
             c.Blame({0, axis}).index, " of ", c.Name(0), " into ", parts, " parts");
    return;
  }
  if (std::ssize(*sizes) != parts)
    c.Fail(kSplitMismatch, {}, "has ", Counted(parts, "output"), ", but the sizes are ",
           c.List(*sizes));
  if (std::ranges::min(*sizes) < 0)
    c.Fail(kBadValue, {}, "needs sizes of 0 or more, but got ", c.List(*sizes));
  ir::Dim total = 0;
  for (const int64_t part : *sizes) total = Plus(total, part);
  if (size < 0 || total == size) return;
  c.Fail(kSplitMismatch, {c.Blame({0, axis}), c.BlameValue(1, 0)}, "cuts ", c.List(*sizes),
         ", which is ", total, " in all, but axis ", c.Blame({0, axis}).index, " of ", c.Name(0),
         " has ", size);
}

void SplitToSequence(Checker& c) {
  c.NeedAxis(0, c.Int("axis", 0));
  const Ints sizes = c.Values(1).value_or(Ints());
  if (c.Rank(1) == 0 && !sizes.empty() && sizes[0] <= 0) {
    c.Fail(kBadValue, {c.BlameValue(1, 0)}, "needs parts of size 1 or more, but got ", sizes[0]);
  }
}

void Squeeze(Checker& c) {
  for (const int64_t axis : c.ListOrOperand("axes", 1).value_or(Ints())) {
    c.NeedAxis(0, axis);
    c.NeedSize({0, axis}, 1, "to remove the axis");
  }
}

void Unsqueeze(Checker& c) {
  const Ints axes = c.ListOrOperand("axes", 1).value_or(Ints());
  c.NeedAxes(0, axes, std::ssize(axes));
}

void Transpose(Checker& c) {
  const Ints order = c.IntList("perm");
  if (!order.empty()) c.NeedRank(0, std::ssize(order));
  c.NeedAxes(0, order);
}

void Flatten(Checker& c) {
  if (const int64_t axis = c.Int("axis", 1); axis != c.Rank(0)) c.NeedAxis(0, axis);
}

void NoNegativeSizes(Checker& c, size_t i) {
  const auto values = c.At(i).values;
  const auto found = std::ranges::find_if(
      values, [](ir::Scalar size) { return size.known() && size.as_int() < 0; });
  if (found == values.end()) return;
  c.Fail(kBadValue, {c.BlameValue(i, found - values.begin())}, "needs sizes of 0 or more, but ",
         c.Name(i), " holds ", found->as_int());
}

void Expand(Checker& c) {
  c.NeedRank(1, 1);
  const auto target = c.At(1).values;
  for (int64_t axis = -1; -axis <= std::min(c.Rank(0), std::ssize(target)); --axis) {
    const size_t index = target.size() + axis;
    const ir::Dim size = c.Dim(0, axis);
    const int64_t wanted = target[index].as_int();
    if (!target[index].known() || size < 0 || size == 1 || wanted == 1 || wanted == size) continue;
    c.Fail(kBroadcastMismatch, {c.Blame({0, axis}), c.BlameValue(1, index)}, "cannot stretch axis ",
           c.Rank(0) + axis, " of ", c.Shape(0), " from ", size, " to ", wanted);
  }
  NoNegativeSizes(c, 1);
}

void ConstantOfShape(Checker& c) {
  c.NeedRank(0, 1);
  NoNegativeSizes(c, 0);
}

void Tile(Checker& c) {
  if (c.version() < 6) return;
  c.NeedRank(1, 1);
  c.NeedSize({1, 0}, c.Rank(0), "a count for each axis");
  NoNegativeSizes(c, 1);
}

void Slice(Checker& c) {
  for (size_t i = 1; i < c.count(); ++i) {
    c.NeedRank(i, 1);
    c.Equal(kSizeMismatch, "lists of one length", {1, 0}, {i, 0});
  }
  const Ints axes = c.ListOrOperand("axes", 3).value_or(Ints());
  c.NeedAxes(0, axes);
  if (!c.Has(3) && c.Dim(1, 0) > 0) c.NeedRankAtLeast(0, c.Dim(1, 0));
  const Ints steps = c.Values(4).value_or(Ints());
  if (const auto zero = std::ranges::find(steps, 0); zero != steps.end()) {
    c.Fail(kBadValue, {c.BlameValue(4, zero - steps.begin())}, "cannot take a step of 0");
  }
}

void Pad(Checker& c) {
  c.NeedRank(1, 1);
  c.NeedScalar(2);
  const std::optional<Ints> axes = c.ListOrOperand("axes", 3);
  if (!axes) return;
  c.NeedAxes(0, *axes);
  const int64_t count = axes->empty() ? c.Rank(0) : std::ssize(*axes);
  c.NeedSize({1, 0}, Times(2, count), "two pads for each axis");
  const Ints pads = c.ListOrOperand("pads", 1).value_or(Ints());
  for (int64_t i = 0; std::ssize(pads) == 2 * count && i < count; ++i) {
    const int64_t axis = axes->empty() ? i : (*axes)[i];
    const int64_t before = pads[i];
    const int64_t after = pads[i + count];
    const ir::Dim size = c.Dim(0, axis);
    if (size < 0 || std::min(before, after) >= 0 ||
        Plus(Plus(size, std::max(before, after)), std::min(before, after)) >= 0)
      continue;
    c.Fail(kBadValue, {c.Blame({0, axis})}, "cannot pad the ", size, " on axis ",
           c.Blame({0, axis}).index, " of ", c.Name(0), " by ", before, " and ", after);
  }
}

void Resize(Checker& c) {
  const size_t scales = c.name() == "Resize" && c.version() >= 11 ? 2 : 1;
  const Ints axes = c.IntList("axes");
  c.NeedAxes(0, axes);
  for (const size_t i : {scales, scales + 1}) {
    const ir::Dim given = c.Dim(i, 0);
    const int64_t wanted = axes.empty() ? c.Rank(0) : std::ssize(axes);
    if (given <= 0 || wanted < 0 || given == wanted) continue;
    c.Fail(kWrongRank, {c.BlameShape(0)}, "has ", given, i == scales ? " scales" : " sizes",
           " for the ", wanted, " axes of ", c.Shape(0));
  }
  NoNegativeSizes(c, scales + 1);
  for (const ir::Scalar scale : c.At(scales).values) {
    if (scale.known() && !(scale.as_float() > 0))
      c.Fail(kBadValue, {}, "needs scales above 0, but got ", scale.as_float());
  }
}

void DepthToSpace(Checker& c) {
  c.NeedPositive("blocksize");
  c.NeedRank(0, 4);
  c.NeedMultiple({0, 1}, Times(c.Int("blocksize", 1), c.Int("blocksize", 1)), "blocksize squared");
}

void SpaceToDepth(Checker& c) {
  c.NeedPositive("blocksize");
  c.NeedRank(0, 4);
  for (const int64_t axis : {2, 3}) c.NeedMultiple({0, axis}, c.Int("blocksize", 1), "blocksize");
}

void Range(Checker& c) {
  for (size_t i = 0; i < c.count(); ++i) c.NeedScalar(i);
  const ir::Type& step = c.At(2);
  if (step.values.size() == 1 && step.values[0].known() && step.values[0].as_float() == 0) {
    c.Fail(kBadValue, {c.BlameValue(2, 0)}, "cannot take a step of 0");
  }
}

void Trilu(Checker& c) {
  c.NeedRankAtLeast(0, 2);
  c.NeedScalar(1);
}

constexpr std::array kRows = std::to_array<CheckRow>({
    {"Reshape", Reshape},
    {"Concat", Concat},
    {"Split", Split},
    {"SplitToSequence", SplitToSequence},
    {"Squeeze", Squeeze},
    {"Unsqueeze", Unsqueeze},
    {"Transpose", Transpose},
    {"Flatten", Flatten},
    {"Expand", Expand},
    {"ConstantOfShape", ConstantOfShape},
    {"Tile", Tile},
    {"Slice", Slice},
    {"Pad", Pad},
    {"Resize Upsample", Resize},
    {"DepthToSpace", DepthToSpace},
    {"SpaceToDepth", SpaceToDepth},
    {"Range", Range},
    {"Trilu", Trilu},
});

}  // namespace

std::span<const CheckRow> ShapingChecks() { return kRows; }

}  // namespace irtrace::onnx
