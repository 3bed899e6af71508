#include "irtrace/ir/onnx/ops/checks/checker.h"

#include <algorithm>

#include "absl/strings/str_join.h"
#include "irtrace/ir/graph/graph.h"
#include "irtrace/ir/onnx/read/operator_table.h"
#include "irtrace/trace/text.h"

namespace irtrace::onnx {
namespace {

bool Differ(ir::Dim a, ir::Dim b) { return a >= 0 && b >= 0 && a != b; }

}  // namespace

ir::Dim Times(ir::Dim a, ir::Dim b) {
  ir::Dim product = 0;
  return a < 0 || b < 0 || __builtin_mul_overflow(a, b, &product) ? ir::kUnknownDim : product;
}

ir::Dim Plus(ir::Dim a, int64_t b) {
  ir::Dim sum = 0;
  return a < 0 || __builtin_add_overflow(a, b, &sum) || sum < 0 ? ir::kUnknownDim : sum;
}

std::string_view Checker::Name(size_t i) const {
  const auto operands = inference_.node().operands;
  return i < operands.size() && operands[i] != nullptr ? operands[i]->name : "nothing";
}

std::string Checker::Shape(size_t i) const { return ToString(inference_.types(), At(i).dims); }

std::string Checker::List(std::span<const int64_t> values) {
  constexpr size_t kMaxShown = 16;
  return absl::StrCat("[", absl::StrJoin(values.first(std::min(values.size(), kMaxShown)), ","),
                      values.size() > kMaxShown ? ",...]" : "]");
}

ir::Culprit Checker::Blame(AxisOf at) const {
  return {at.operand, ir::Culprit::Part::kDim,
          NormalAxis(at.axis, std::ssize(At(at.operand).dims)).value_or(ir::kMaxRank)};
}

void Checker::NeedRank(size_t i, int64_t least, int64_t most) {
  const int64_t rank = Rank(i);
  if (rank < 0 || (rank >= least && rank <= most)) return;
  const std::string wanted = least == most       ? absl::StrCat(least)
                             : most == INT64_MAX ? absl::StrCat(least, " or more")
                                                 : absl::StrCat(least, " to ", most);
  Fail(kWrongRank, {BlameShape(i)}, "needs rank ", wanted, " for ", Name(i), ", but ", Shape(i),
       " has rank ", rank);
}

void Checker::SameRank(size_t a, size_t b) {
  if (!Differ(Rank(a), Rank(b))) return;
  Fail(kWrongRank, {BlameShape(a), BlameShape(b)}, "needs equal ranks, but ", Name(a), " has rank ",
       Rank(a), " and ", Name(b), " has rank ", Rank(b));
}

std::optional<size_t> Checker::NeedAxis(size_t i, int64_t axis, int64_t extra) {
  if (Rank(i) < 0) return std::nullopt;
  const std::optional<size_t> normal = NormalAxis(axis, Rank(i) + extra);
  if (!normal) {
    Fail(kBadAxis, {BlameShape(i)}, "cannot use axis ", axis, " of ", Name(i), ", since ", Shape(i),
         " has rank ", Rank(i));
  }
  return normal;
}

void Checker::NeedAxes(size_t i, const Ints& axes, int64_t extra) {
  std::vector<bool> seen(At(i).dims.size() + extra);
  for (const int64_t axis : axes) {
    const std::optional<size_t> normal = NeedAxis(i, axis, extra);
    if (!normal) return;
    if (seen[*normal]) return Fail(kBadAxis, {}, "names axis ", *normal, " twice in ", List(axes));
    seen[*normal] = true;
  }
}

void Checker::Equal(const Rule& rule, std::string_view what, AxisOf a, AxisOf b) {
  const ir::Dim first = Dim(a.operand, a.axis);
  const ir::Dim second = Dim(b.operand, b.axis);
  if (!Differ(first, second)) return;
  Fail(rule, {Blame(a), Blame(b)}, "needs ", what, ", but ", Name(a.operand), " has ", first,
       " on axis ", Blame(a).index, " and ", Name(b.operand), " has ", second, " on axis ",
       Blame(b).index);
}

void Checker::SameShape(size_t a, size_t b) {
  SameRank(a, b);
  for (int64_t axis = 0; axis < Rank(a); ++axis)
    Equal(kSizeMismatch, "equal shapes", {a, axis}, {b, axis});
}

void Checker::NeedSize(AxisOf at, ir::Dim size, std::string_view why) {
  const ir::Dim actual = Dim(at.operand, at.axis);
  if (!Differ(actual, size)) return;
  Fail(kSizeMismatch, {Blame(at)}, "needs ", size, " (", why, ") on axis ", Blame(at).index, " of ",
       Name(at.operand), ", but it has ", actual);
}

void Checker::NeedMultiple(AxisOf at, int64_t divisor, std::string_view why) {
  const ir::Dim actual = Dim(at.operand, at.axis);
  if (actual < 0 || divisor <= 0 || actual % divisor == 0) return;
  Fail(kSizeMismatch, {Blame(at)}, "needs a multiple of ", divisor, " (", why, ") on axis ",
       Blame(at).index, " of ", Name(at.operand), ", but it has ", actual);
}

void Checker::NeedScalar(size_t i) {
  if (At(i).size().value_or(1) == 1) return;
  Fail(kWrongRank, {BlameShape(i)}, "needs a scalar for ", Name(i), ", but it has shape ",
       Shape(i));
}

void Checker::OnePer(size_t i, std::string_view what, AxisOf of) {
  NeedRank(i, 1);
  Equal(kSizeMismatch, what, of, {i, 0});
}

void Checker::Broadcast(size_t a, size_t b, int64_t ignored) {
  for (int64_t axis = -1 - ignored; -axis <= std::min(Rank(a), Rank(b)); --axis) {
    const ir::Dim first = Dim(a, axis);
    const ir::Dim second = Dim(b, axis);
    if (first == 1 || second == 1 || !Differ(first, second)) continue;
    return Fail(kBroadcastMismatch, {Blame({a, axis}), Blame({b, axis})}, "cannot broadcast ",
                Shape(a), " with ", Shape(b), ": axis ", Rank(a) == Rank(b) ? Rank(a) + axis : axis,
                " is ", first, " and ", second);
  }
}

void Checker::BroadcastTo(size_t i, std::span<const AxisOf> target) {
  for (int64_t axis = -1; -axis <= std::min(Rank(i), std::ssize(target)); --axis) {
    if (Dim(i, axis) == 1) continue;
    Equal(kBroadcastMismatch, "a size that is equal or 1", target[target.size() + axis], {i, axis});
  }
}

void Checker::BroadcastTo(size_t i, size_t other) {
  if (Rank(other) < 0) return;
  NeedRank(i, 0, Rank(other));
  std::vector<AxisOf> target;
  target.reserve(Rank(other));
  for (int64_t axis = 0; axis < Rank(other); ++axis) target.push_back({other, axis});
  BroadcastTo(i, target);
}

void Checker::NeedPositive(std::string_view attribute) {
  Ints values = IntList(attribute);
  values.push_back(Int(attribute, 1));
  const int64_t least = std::ranges::min(values);
  if (least <= 0) Fail(kBadAttribute, {}, "needs ", attribute, " of 1 or more, but got ", least);
}

Check FindCheck(std::string_view op) {
  for (const auto rows : {ArithmeticChecks(), ShapingChecks(), LayerChecks(), IndexingChecks()}) {
    if (const CheckRow* row = FindRow(rows, op)) return row->check;
  }
  return nullptr;
}

}  // namespace irtrace::onnx
