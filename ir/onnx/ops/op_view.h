// One use of an ONNX operator: its attributes and what is known of its operands. No accessor fails:
// what is absent, unknown or out of range reads as unknown.

#ifndef IRTRACE_IR_ONNX_OPS_OP_VIEW_H_
#define IRTRACE_IR_ONNX_OPS_OP_VIEW_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "irtrace/ir/graph/operator.h"
#include "irtrace/ir/graph/type.h"

namespace irtrace::onnx {

using Ints = std::vector<int64_t>;

// `axis` counted from the front, if it lies within `rank`.
inline std::optional<size_t> NormalAxis(int64_t axis, int64_t rank) {
  if (axis < -rank || axis >= rank) return std::nullopt;
  return axis < 0 ? axis + rank : axis;
}

class OpView {
 public:
  OpView(const ir::Operator& op, std::span<const ir::Type* const> operands)
      : op_(op), operands_(operands) {}

  const std::string& name() const { return op_.spec().name; }
  int64_t version() const { return op_.spec().version; }
  size_t outputs() const { return op_.spec().outputs; }
  size_t count() const { return operands_.size(); }

  bool Has(size_t i) const {
    return i < operands_.size() && !operands_[i]->is(ir::TypeKind::kNone);
  }
  const ir::Type& At(size_t i) const;
  // -1 if it is not known.
  int64_t Rank(size_t i) const { return At(i).ranked ? std::ssize(At(i).dims) : -1; }
  // A negative axis counts from the end.
  ir::Dim Dim(size_t i, int64_t axis) const;
  // The elements of an integer operand, if all are known.
  std::optional<Ints> Values(size_t i) const;

  template <typename T>
  const T* Attribute(std::string_view attribute) const {
    const ir::Attribute* found = op_.FindAttribute(attribute);
    return found != nullptr ? std::get_if<T>(&found->value) : nullptr;
  }
  int64_t Int(std::string_view attribute, int64_t fallback) const;
  // Empty if the attribute is absent.
  Ints IntList(std::string_view attribute) const;
  std::string_view String(std::string_view attribute, std::string_view fallback) const;

  // A list that older opsets have as an attribute and newer ones as an operand. Empty if it is
  // absent, and nothing if it is not known.
  std::optional<Ints> ListOrOperand(std::string_view attribute, size_t i) const;

 private:
  const ir::Operator& op_;
  std::span<const ir::Type* const> operands_;
};

}  // namespace irtrace::onnx

#endif  // IRTRACE_IR_ONNX_OPS_OP_VIEW_H_
