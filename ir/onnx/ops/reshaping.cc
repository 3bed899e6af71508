// Operators that give the same elements another shape.

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

#include "irtrace/ir/onnx/ops/definitions.h"
#include "irtrace/ir/onnx/ops/elements.h"
#include "irtrace/ir/onnx/ops/op.h"

namespace irtrace::onnx {
namespace {

// How many leading sizes of each list hold the same number of elements, at most.
std::pair<int64_t, int64_t> MatchingLead(const Sizes& a, const Sizes& b) {
  std::pair<int64_t, int64_t> lead;
  int64_t i = 0;
  int64_t j = 0;
  for (Size left = 1, right = 1; left.number() > 0 && right.number() > 0;) {
    if (left.number() == right.number()) lead = {i, j};
    const bool take_left = left.number() <= right.number();
    const bool take_right = right.number() <= left.number();
    if ((take_left && i == std::ssize(a)) || (take_right && j == std::ssize(b))) break;
    if (take_left) left = left * a[i++];
    if (take_right) right = right * b[j++];
  }
  return lead;
}

// The sizes at both ends that match up are innocent. Of the rest, each side's first is blamed.
std::pair<Source, Source> Culprits(const Sizes& dims, const Sizes& target) {
  if (dims.empty() || target.empty()) return {Source({0, ir::Culprit::Part::kShape}), {}};
  const auto [dims_lead, target_lead] = MatchingLead(dims, target);
  const auto [dims_tail, target_tail] =
      MatchingLead({dims.rbegin(), dims.rend()}, {target.rbegin(), target.rend()});
  const auto blamed = [](const Sizes& sizes, int64_t lead, int64_t tail) {
    for (int64_t i = lead; i + tail < std::ssize(sizes); ++i) {
      if (sizes[i].number() > 1) return sizes[i];
    }
    return sizes[std::min(lead, std::ssize(sizes) - 1)];
  };
  Size stated = blamed(target, target_lead, target_tail);
  if (stated.number() <= 0) stated = std::ranges::max(target, {}, &Size::number);
  return {blamed(dims, dims_lead, dims_tail).source, stated.source};
}

// Takes what they have in common out of two lists of factors, and returns it.
Sizes Cancel(Sizes& from, Sizes& to) {
  Sizes shared;
  for (const bool identical : {true, false}) {
    for (Size& a : from) {
      for (Size& b : to) {
        if (a.known() || b.known()) continue;
        const bool copied = a.source && a.source == b.source;
        const bool same = copied || (a.expr == b.expr && a.expr.symbolic());
        const ir::Expr a_over_b = same ? 1 : identical ? ir::Expr() : DivideExactly(a.expr, b.expr);
        const ir::Expr b_over_a = same || identical ? ir::Expr() : DivideExactly(b.expr, a.expr);
        if (a_over_b.unknown() && b_over_a.unknown()) continue;
        shared.push_back(a_over_b.unknown() ? a : b);
        std::tie(a.expr, b.expr) = a_over_b.unknown() ? std::pair(ir::Expr(1), b_over_a)
                                                      : std::pair(a_over_b, ir::Expr(1));
      }
    }
  }
  return shared;
}

// The size that -1 stands for comes from the axis that it begins in, unless one was merged into it.
Source SourceOfRest(Sizes from, const Sizes& to) {
  for (const Size& size : to) {
    const auto same = std::ranges::find(from, size.expr, &Size::expr);
    if (same != from.end()) from.erase(same);
  }
  return Product(from).source;
}

// A size that comes to 0 is not meant to copy an axis, but does. The empty tensor then fits only if
// an axis that is copied is empty too.
void NeedNoChanceZero(Op& op, const Sizes& target) {
  Claim by_chance = false;
  for (int64_t axis = 0; axis < std::ssize(target); ++axis) {
    const Size& size = target[axis];
    if (size.open() && size.expr != op.Dim(0, axis).expr) by_chance = by_chance || size == 0;
  }
  if (by_chance.fails()) return;
  Claim stays_empty = false;
  for (int64_t axis = 0; axis < std::min(std::ssize(target), op.Rank(0)); ++axis)
    stays_empty = stays_empty || (target[axis] == 0 && op.Dim(0, axis) == 0);
  op.Require(!by_chance || stays_empty, kReshapeMismatch,
             {"takes a 0 in ", target, " to copy an axis"});
}

void Reshape(Op& op) {
  op.NeedRank(1, 1);
  const std::optional<Sizes> target = op.List(1, "shape");
  if (!target) return;
  const auto is_rest = [](const Size& size) { return size.is(-1); };
  const int64_t rests = std::ranges::count_if(*target, is_rest);
  Sizes dims = *target;
  for (int64_t axis = 0; axis < std::ssize(dims); ++axis) {
    op.Require(rests <= 1 && (is_rest(dims[axis]) || dims[axis] >= 0), kBadValue,
               {"needs sizes of 0 or more and at most one -1, but the target is ", *target});
    if (!dims[axis].is(0) || op.Flag("allowzero")) continue;
    op.Require(!op.Ranked(0) || axis < op.Rank(0), kReshapeMismatch,
               {"cannot copy axis ", axis, " for the target ", *target, ", since ", ShapeOf{0},
                " has rank ", op.Rank(0)});
    dims[axis] = op.Dim(0, axis);
  }
  Sizes from = op.Ranked(0) ? op.Shape(0) : Sizes(1);
  Sizes to = dims;
  std::erase_if(to, is_rest);
  const Source rest_source = SourceOfRest(from, to);
  Claim empty = false;
  for (const Size& shared : Cancel(from, to)) empty = empty || (shared.open() && shared == 0);
  const Size have = Product(from).untraced();
  const Size want = Product(to).untraced();
  Claim fits = rests == 0 ? have == want || empty : want != 0 && have % want == 0 && !empty;
  fits.open |= have.open() || want.open();
  if (fits.truth.unknown()) op.LeaveUndecided(have);
  if (!fits.holds()) {
    const auto [culprit, stated] = Culprits(op.Shape(0), *target);
    const bool too_many = want.expr.unknown();
    op.Require(fits, kReshapeMismatch,
               {"cannot turn ", ShapeOf{0, false}, " into ", *target, ": ", Count{have, "element"},
                rests == 0 ? " are not " : " are no multiple of ", want, culprit, stated});
    op.Require(!too_many || !have.known() || !std::ranges::all_of(to, &Size::known),
               kReshapeMismatch,
               {"cannot turn ", ShapeOf{0, false}, " into ", *target, ": ", Count{have, "element"},
                " are too few", culprit, stated});
  }
  if (rests == 0 && op.Ranked(0) && !op.Flag("allowzero")) NeedNoChanceZero(op, *target);
  std::ranges::replace_if(dims, is_rest, Size((have / want).expr, rest_source));
  op.Give(dims);
  KeepElements(op);
}

void Flatten(Op& op) {
  const int64_t given = op.Int("axis", 1);
  const std::optional<int64_t> axis = given == op.Rank(0) && given >= 0 ? given : op.Axis(0, given);
  const Sizes shape = op.Shape(0);
  op.Give(axis ? Sizes{Product(Between(shape, 0, *axis)), Product(Between(shape, *axis))}
               : Sizes(2));
  KeepElements(op);
}

void Squeeze(Op& op) {
  const std::optional<Ints> axes = op.Numbers(1, "axes");
  if (!op.Ranked(0)) return;
  if (!axes) {
    const Size removed = op.ElementCount(1);
    if (removed.number() > 0 && removed.number() <= op.Rank(0))
      op.Give(Sizes(op.Rank(0) - removed.number()));
    return;
  }
  std::vector<bool> dropped(op.Rank(0));
  for (const int64_t given : *axes) {
    const std::optional<int64_t> axis = op.Axis(0, given);
    if (!axis) return;
    op.NeedSize(0, *axis, 1, "to remove the axis");
    dropped[*axis] = true;
  }
  Sizes dims;
  for (int64_t axis = 0; axis < op.Rank(0); ++axis) {
    const Claim goes = axes->empty() ? op.Dim(0, axis) == 1 : Claim(dropped[axis]);
    if (!goes.truth.is_number()) return;
    if (goes.fails()) dims.push_back(op.Dim(0, axis));
  }
  op.Give(dims);
  KeepElements(op);
}

void Unsqueeze(Op& op) {
  op.NeedRank(1, 0, 1);
  const std::optional<Ints> given = op.Numbers(1, "axes");
  const int64_t added = op.ElementCount(1).number();
  if (!given && op.Ranked(0) && added > 0 && std::cmp_less(added, ir::kMaxRank))
    op.Give(Sizes(op.Rank(0) + added));
  std::optional<Ints> axes = given ? op.Axes(0, *given, std::ssize(*given)) : std::nullopt;
  if (!axes) return;
  std::ranges::sort(*axes);
  Sizes dims = op.Shape(0);
  for (const int64_t axis : *axes) dims.insert(dims.begin() + axis, 1);
  op.Give(dims);
  KeepElements(op);
}

void Transpose(Op& op) {
  const std::span<const int64_t> given = op.IntList("perm");
  Ints order(given.begin(), given.end());
  if (order.empty()) {
    if (!op.Ranked(0)) return;
    order.resize(op.Rank(0));
    std::iota(order.rbegin(), order.rend(), 0);
  }
  op.NeedRank(0, std::ssize(order));
  op.Require(order.empty() || std::ranges::min(order) >= 0, kBadAttribute,
             {"needs axes of 0 or more, but perm is ", order});
  op.Axes(0, order);
  Sizes dims;
  for (const int64_t axis : order) dims.push_back(op.Dim(0, axis));
  op.Give(dims);
  if (const std::optional<Ints> small = op.At(0).values.empty() ? std::nullopt : SmallShape(op)) {
    const Ints own = StridesOf(op.At(0).dims);
    Ints strides;
    for (const int64_t axis : order) strides.push_back(own[axis]);
    GiveElements(op, Strided(op, 0, *small, 0, strides));
  }
  KeepSpans(op, !order.empty() && order.back() == op.Rank(0) - 1);
}

void DepthToSpace(Op& op) {
  op.NeedPositive("blocksize");
  op.Choice("mode", "DCR CRD");
  op.NeedRank(0, 4);
  const Size block = op.Int("blocksize", 1);
  op.Require((block * block).known(), kBadAttribute, {"cannot have a blocksize of ", block});
  op.Give(Sizes{op.Dim(0, 0), op.NeedMultiple(0, 1, block * block, "blocksize squared"),
                op.Dim(0, 2) * block, op.Dim(0, 3) * block});
}

void SpaceToDepth(Op& op) {
  op.NeedPositive("blocksize");
  op.NeedRank(0, 4);
  const Size block = op.Int("blocksize", 1);
  op.Give(Sizes{op.Dim(0, 0), op.Dim(0, 1) * block * block,
                op.NeedMultiple(0, 2, block, "blocksize"),
                op.NeedMultiple(0, 3, block, "blocksize")});
}

constexpr std::array kRows = std::to_array<Definition>({
    {"Reshape", Reshape, Flow::kMoved, Only(1)},
    {"Flatten", Flatten, Flow::kMoved},
    {"Squeeze", Squeeze, Flow::kMoved, Only(1)},
    {"Unsqueeze ms:ExpandDims", Unsqueeze, Flow::kMoved, Only(1)},
    {"Transpose", Transpose, Flow::kMoved},
    {"DepthToSpace", DepthToSpace},
    {"SpaceToDepth", SpaceToDepth},
});

}  // namespace

Family ReshapingFamily() { return kRows; }

}  // namespace irtrace::onnx
