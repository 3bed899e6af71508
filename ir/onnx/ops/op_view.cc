#include "irtrace/ir/onnx/ops/op_view.h"

namespace irtrace::onnx {

const ir::Type& OpView::At(size_t i) const {
  static constexpr ir::Type kAbsent{ir::TypeKind::kNone};
  return i < operands_.size() ? *operands_[i] : kAbsent;
}

ir::Dim OpView::Dim(size_t i, int64_t axis) const {
  const std::optional<size_t> normal = NormalAxis(axis, std::ssize(At(i).dims));
  return normal ? At(i).dims[*normal] : ir::kUnknownDim;
}

std::optional<Ints> OpView::Values(size_t i) const {
  const ir::Type& type = At(i);
  if (!type.is_constant() || ir::IsFloat(type.dtype)) return std::nullopt;
  Ints values;
  values.reserve(type.values.size());
  for (const ir::Scalar value : type.values) values.push_back(value.as_int());
  return values;
}

int64_t OpView::Int(std::string_view attribute, int64_t fallback) const {
  const auto* value = Attribute<int64_t>(attribute);
  return value != nullptr ? *value : fallback;
}

Ints OpView::IntList(std::string_view attribute) const {
  const auto* value = Attribute<Ints>(attribute);
  return value != nullptr ? *value : Ints();
}

std::string_view OpView::String(std::string_view attribute, std::string_view fallback) const {
  const auto* value = Attribute<std::string>(attribute);
  return value != nullptr ? std::string_view(*value) : fallback;
}

std::optional<Ints> OpView::ListOrOperand(std::string_view attribute, size_t i) const {
  return Has(i) ? Values(i) : IntList(attribute);
}

}  // namespace irtrace::onnx
