// The vocabulary of the operator checks. A check states what must hold, one line at a time:
//
//   c.NeedRank(0, 2);
//   c.Equal(kInnerSizeMismatch, "equal inner sizes", {0, -1}, {1, 0});
//
// What is not known never fails, and only the first failure is kept, so a check needs no early
// returns to be safe.

#ifndef IRTRACE_IR_ONNX_OPS_CHECKS_CHECKER_H_
#define IRTRACE_IR_ONNX_OPS_CHECKS_CHECKER_H_

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "irtrace/ir/graph/operator.h"
#include "irtrace/ir/onnx/ops/op_view.h"
#include "irtrace/ir/onnx/rules.h"

namespace irtrace::onnx {

// One axis of one operand. A negative axis counts from the end.
struct AxisOf {
  size_t operand;
  int64_t axis;
};

// Arithmetic on sizes, in which anything unknown or too large is unknown.
ir::Dim Times(ir::Dim a, ir::Dim b);
ir::Dim Plus(ir::Dim a, int64_t b);

class Checker : public OpView {
 public:
  Checker(const ir::Operator& op, const ir::Inference& inference)
      : OpView(op, inference.operands()), inference_(inference) {}

  std::optional<ir::Fault>& fault() { return fault_; }

  // The operand's name, and shapes and lists as messages spell them.
  std::string_view Name(size_t i) const;
  std::string Shape(size_t i) const;
  static std::string List(std::span<const int64_t> values);

  ir::Culprit Blame(AxisOf at) const;
  static ir::Culprit BlameValue(size_t i, size_t index) {
    return {i, ir::Culprit::Part::kValue, index};
  }
  static ir::Culprit BlameShape(size_t i) { return {i, ir::Culprit::Part::kShape}; }

  // The message is the operator's name and then the pieces.
  template <typename... Pieces>
  void Fail(const Rule& rule, std::vector<ir::Culprit> culprits, const Pieces&... pieces) {
    if (!fault_)
      fault_ = ir::Fault{&rule, absl::StrCat(name(), " ", pieces...), std::move(culprits)};
  }

  void NeedRank(size_t i, int64_t rank) { NeedRank(i, rank, rank); }
  void NeedRank(size_t i, int64_t least, int64_t most);
  void NeedRankAtLeast(size_t i, int64_t least) { NeedRank(i, least, INT64_MAX); }
  void SameRank(size_t a, size_t b);

  // Returns the axis counted from the front, if it is known to be in range. `extra` axes are about
  // to be added.
  std::optional<size_t> NeedAxis(size_t i, int64_t axis, int64_t extra = 0);
  void NeedAxes(size_t i, const Ints& axes, int64_t extra = 0);

  // "needs <what>, but a has 3 on axis 1 and b has 5 on axis 0"
  void Equal(const Rule& rule, std::string_view what, AxisOf a, AxisOf b);
  void SameShape(size_t a, size_t b);

  // "needs 12 (<why>) on axis 1 of b, but it has 8"
  void NeedSize(AxisOf at, ir::Dim size, std::string_view why);
  void NeedMultiple(AxisOf at, int64_t divisor, std::string_view why);
  void NeedScalar(size_t i);

  // The operand is a vector with one element for each place on an axis of another.
  void OnePer(size_t i, std::string_view what, AxisOf of);

  // The first `ignored` axes from the end take no part.
  void Broadcast(size_t a, size_t b, int64_t ignored = 0);
  // The operand broadcasts to a shape whose last axes are those of `target`, without changing it.
  void BroadcastTo(size_t i, std::span<const AxisOf> target);
  void BroadcastTo(size_t i, size_t other);

  void NeedPositive(std::string_view attribute);

 private:
  const ir::Inference& inference_;
  std::optional<ir::Fault> fault_;
};

using Check = void (*)(Checker&);

struct CheckRow {
  // Separated by spaces.
  std::string_view operators;
  Check check;
};

std::span<const CheckRow> ArithmeticChecks();
std::span<const CheckRow> IndexingChecks();
std::span<const CheckRow> LayerChecks();
std::span<const CheckRow> ShapingChecks();

// The check for an operator of the standard domain, or null.
Check FindCheck(std::string_view op);

}  // namespace irtrace::onnx

#endif  // IRTRACE_IR_ONNX_OPS_CHECKS_CHECKER_H_
