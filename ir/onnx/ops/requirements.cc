// The requirements that many operators share, and the words for a fault.

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "irtrace/ir/graph/expr_text.h"
#include "irtrace/ir/onnx/ops/op.h"

namespace irtrace::onnx {
namespace {

using Part = ir::Culprit::Part;

constexpr size_t kMaxListed = 16;

std::string Text(int64_t number) { return absl::StrCat(number); }
std::string Text(const Size& size) { return ToString(size.expr); }

template <typename T>
std::string Text(std::span<const T> list) {
  const auto spell = [](std::string* out, const T& item) { *out += Text(item); };
  return absl::StrCat("[", absl::StrJoin(list.first(std::min(list.size(), kMaxListed)), ",", spell),
                      list.size() > kMaxListed ? ",...]" : "]");
}

class Speller {
 public:
  Speller(const Op& op, ir::Fault& fault) : op_(op), fault_(fault) {}

  void operator()(std::string_view text) { fault_.message += text; }
  void operator()(const Size& size) {
    fault_.message += Text(size);
    (*this)(size.source);
  }
  void operator()(const Count& count) {
    (*this)(count.size);
    absl::StrAppend(&fault_.message, " ", count.noun, count.size.is(1) ? "" : "s");
  }
  void operator()(ShapeOf shape) {
    fault_.message += ToString(op_.types(), op_.At(shape.operand).dims);
    if (shape.traced) (*this)(Source({shape.operand, Part::kShape}));
  }
  template <typename T>
  void operator()(std::span<const T> list) {
    fault_.message += Text(list);
  }
  void operator()(const Source& source) {
    if (source && std::ranges::count(fault_.culprits, *source) == 0)
      fault_.culprits.push_back(*source);
  }

 private:
  const Op& op_;
  ir::Fault& fault_;
};

int64_t AxisOf(const Size& size) {
  return size.source ? static_cast<int64_t>(size.source->index) : 0;
}

Size Simpler(const Size& a, const Size& b) {
  const auto weight = [](ir::Expr expr) {
    if (!expr.symbolic()) return expr.unknown() ? UINT32_MAX : 0;
    return expr->weight + (expr->fresh != 0 ? static_cast<uint32_t>(ir::kMaxExprWeight) : 0);
  };
  return weight(b.expr) < weight(a.expr) ? b : a;
}

}  // namespace

ir::Fault Op::Spell(const Rule& rule, Message message) const {
  ir::Fault fault{&rule, name() + " "};
  for (const Piece& piece : message) std::visit(Speller(*this, fault), piece);
  return fault;
}

void Op::Fail(const Rule& rule, Message message) {
  if (failed()) return;
  if (rule.level == Level::kError) {
    fault_ = Spell(rule, message);
  } else if (inference_ != nullptr) {
    inference_->Warn(Spell(rule, message));
  }
}

void Op::Require(const Claim& claim, const Claim& broadcasts, const Rule& rule, Message message) {
  Demand(claim, broadcasts, rule.id == kIndexOutOfRange.id, rule, message);
}

void Op::Demand(const Claim& claim, const Claim& broadcasts, bool is_bound, const Rule& rule,
                Message message) {
  const Claim either = claim || broadcasts;
  if (either.holds() || either.truth.unknown() || failed()) return;
  if (either.fails() && !either.open) {
    Fail(rule, message);
    const bool has_no_items = At(0).listed && At(0).elements.size() == 1;
    if (failed()) fault_->is_shortage = is_bound || At(0).size() == 0 || has_no_items;
  } else if (inference_ != nullptr && rule.level == Level::kError) {
    inference_->Require({claim.truth, broadcasts.truth, is_bound});
  }
}

void Op::LeaveUndecided(const Size& size) {
  if (size.open() && inference_ != nullptr) inference_->Require({Undecidable(types_.exprs())});
}

void Op::NeedRank(size_t i, int64_t least, int64_t most) {
  const int64_t rank = Rank(i);
  if (rank < 0 || (rank >= least && rank <= most)) return;
  const std::string wanted = least == most      ? absl::StrCat(least)
                             : most == kAnyRank ? absl::StrCat(least, " or more")
                                                : absl::StrCat(least, " to ", most);
  Fail(kWrongRank,
       {"needs rank ", wanted, " for ", Name(i), ", but ", ShapeOf{i}, " has rank ", rank});
}

void Op::SameRank(size_t a, size_t b) {
  if (!Ranked(a) || !Ranked(b) || Rank(a) == Rank(b)) return;
  Fail(kWrongRank, {"needs equal ranks, but ", Name(a), " has rank ", Rank(a), " and ", Name(b),
                    " has rank ", Rank(b), Source({a, Part::kShape}), Source({b, Part::kShape})});
}

std::optional<int64_t> Op::Axis(size_t i, int64_t axis, int64_t extra) {
  if (!Ranked(i)) return std::nullopt;
  const std::optional<int64_t> normal = NormalAxis(axis, Rank(i) + extra);
  if (!normal) {
    Fail(kBadAxis, {"cannot use axis ", axis, " of ", Name(i), ", since ", ShapeOf{i}, " has rank ",
                    Rank(i)});
  }
  return normal;
}

std::optional<Ints> Op::Axes(size_t i, std::span<const int64_t> axes, int64_t extra) {
  if (!Ranked(i)) return std::nullopt;
  Ints all;
  std::vector<bool> seen(Rank(i) + extra);
  for (const int64_t axis : axes) {
    const std::optional<int64_t> normal = Axis(i, axis, extra);
    if (normal && seen[*normal]) Fail(kBadAxis, {"names axis ", *normal, " twice in ", axes});
    if (!normal || seen[*normal]) return std::nullopt;
    seen[all.emplace_back(*normal)] = true;
  }
  return all;
}

std::string Op::Where(const Size& size) const {
  if (!size.source) return Text(size);
  const auto [operand, part, index] = *size.source;
  if (part == Part::kValue && Value(operand, index).expr == size.expr)
    return absl::StrCat(Name(operand), " holds ", Text(size));
  if (part == Part::kDim && Dim(operand, AxisOf(size)).expr == size.expr)
    return absl::StrCat(Name(operand), " has ", Text(size), " on axis ", index);
  return absl::StrCat(Name(operand), " gives ", Text(size));
}

Size Op::Equal(const Rule& rule, std::string_view what, const Size& a, const Size& b) {
  const Claim equal = a == b;
  if (!equal.holds()) {
    const bool spelled = equal.fails();
    Require(equal, rule,
            {"needs ", what, ", but ", spelled ? Where(a) : "", " and ", spelled ? Where(b) : "",
             a.source, b.source});
  }
  return Simpler(a, b);
}

void Op::SameShape(size_t a, size_t b) {
  SameRank(a, b);
  for (int64_t axis = 0; axis < Rank(a); ++axis)
    Equal(kSizeMismatch, "equal shapes", Dim(a, axis), Dim(b, axis));
}

void Op::NeedSize(size_t i, int64_t axis, const Size& size, std::string_view why) {
  const Size actual = Dim(i, axis);
  Require(actual == size, kSizeMismatch,
          {"needs ", size, " (", why, ") on axis ", AxisOf(actual), " of ", Name(i),
           ", but it has ", actual});
}

void Op::NeedShape(size_t i, const Sizes& shape, std::string_view why) {
  NeedRank(i, std::ssize(shape));
  for (int64_t axis = 0; axis < std::min(Rank(i), std::ssize(shape)); ++axis) {
    const Size actual = Dim(i, axis);
    Require(actual == shape[axis], kSizeMismatch,
            {"needs the shape ", shape, " (", why, ") for ", Name(i), ", but it has ",
             ShapeOf{i, false}, shape[axis].source, actual.source});
  }
}

void Op::NeedCount(size_t i, const Size& count, std::string_view why) {
  const Size actual = ElementCount(i);
  Require(
      actual == count, kSizeMismatch,
      {"needs ", Count{count, "element"}, " (", why, ") in ", Name(i), ", but it has ", actual});
}

Size Op::NeedMultiple(size_t i, int64_t axis, const Size& divisor, std::string_view why) {
  const Size actual = Dim(i, axis);
  Claim divides = actual % divisor == 0;
  divides.open |= actual.open();
  Require(divides, kSizeMismatch,
          {"needs a multiple of ", divisor, " (", why, ") on axis ", AxisOf(actual), " of ",
           Name(i), ", but it has ", actual});
  return actual / divisor;
}

void Op::NeedScalar(size_t i) {
  if (Rank(i) <= 0) return;
  Require(ElementCount(i) == 1, kWrongRank,
          {"needs a scalar for ", Name(i), ", but it has shape ", ShapeOf{i}});
}

void Op::OnePer(size_t i, std::string_view what, const Size& length) {
  NeedRank(i, 1);
  Equal(kSizeMismatch, what, length, Dim(i, 0));
}

Size Op::Broadcast(const Size& a, const Size& b, const Rule& rule, Message message) {
  if (b.is(1) || IsBroadcastOf(a.expr, b.expr)) return a;
  if (a.is(1) || IsBroadcastOf(b.expr, a.expr)) return b;
  const Claim equal = a == b;
  if (equal.holds()) return Simpler(a, b);
  if (equal.truth.unknown()) LeaveUndecided(a.open() ? a : b);
  Require(equal, a == 1 || b == 1, rule, message);
  const ir::Expr both = ir::Broadcast(a.expr, b.expr);
  return both == b.expr ? b : Derived(both, a, b);
}

std::optional<Sizes> Op::Broadcast(std::span<const size_t> operands, int64_t ignored) {
  int64_t rank = 0;
  bool ranked = true;
  for (const size_t i : operands) {
    rank = std::max(rank, Rank(i) - ignored);
    ranked &= Ranked(i);
  }
  Sizes shape(rank, 1);
  for (const size_t i : operands) {
    for (int64_t axis = -1 - ignored; -axis <= Rank(i); --axis) {
      Size& size = shape[rank + axis + ignored];
      const Size own = Dim(i, axis);
      const size_t other = size.source ? size.source->operand : i;
      // Of two sizes of 1, the one to trace back is not that of a scale or a bias.
      const bool is_main = Rank(i) > Rank(other) || (At(other).has_values && !At(i).has_values);
      size =
          !size.source || (size.is(1) && own.is(1) && is_main)
              ? own
              : Broadcast(size, own, kBroadcastMismatch,
                          {"cannot broadcast ", ShapeOf{other, false}, " with ", ShapeOf{i, false},
                           ": axis ", Rank(other) == Rank(i) ? Rank(i) + axis : axis, " is ", size,
                           " and ", own});
    }
  }
  return ranked ? std::optional(std::move(shape)) : std::nullopt;
}

void Op::BroadcastTo(size_t i, std::span<const Size> target, const Rule& rule,
                     std::string_view what) {
  for (int64_t axis = -1; -axis <= std::min(Rank(i), std::ssize(target)); --axis) {
    const Size own = Dim(i, axis);
    const Size& wanted = target[target.size() + axis];
    if (own.is(1) || IsBroadcastOf(wanted.expr, own.expr)) continue;
    const Claim equal = wanted == own;
    Require(equal, own == 1, rule,
            {"needs ", what, ", but ", equal.fails() ? Where(wanted) : "", " and ",
             equal.fails() ? Where(own) : "", wanted.source, own.source});
  }
}

void Op::NeedPositive(std::string_view attribute) {
  int64_t least = Int(attribute, 1);
  for (const int64_t item : IntList(attribute)) least = std::min(least, item);
  Require(least > 0, kBadAttribute, {"needs ", attribute, " of 1 or more, but got ", least});
}

std::string_view Op::Choice(std::string_view attribute, std::string_view choices,
                            const Rule& rule) {
  const std::string_view first = choices.substr(0, choices.find(' '));
  const std::string_view chosen = String(attribute, first);
  if (IsOneOf(chosen, choices)) return chosen;
  Fail(rule, {"has no ", attribute, " \"", chosen, "\"; it takes ",
              absl::StrReplaceAll(choices, {{" ", ", "}})});
  return first;
}

}  // namespace irtrace::onnx
