// Reads an operator's operands and attributes, and collects its results.

#include "irtrace/ir/onnx/ops/op.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_split.h"
#include "irtrace/ir/graph/graph.h"

namespace irtrace::onnx {

using Part = ir::Culprit::Part;

bool IsOneOf(std::string_view word, std::string_view words) {
  for (const std::string_view each : absl::StrSplit(words, ' ')) {
    if (each == word) return true;
  }
  return false;
}

std::string_view Op::Name(size_t i) const {
  if (inference_ == nullptr) return {};
  const auto operands = inference_->node().operands;
  return i < operands.size() && operands[i] != nullptr ? operands[i]->name : "nothing";
}

bool Op::IsLiteral(size_t i) const {
  if (inference_ == nullptr || !Has(i)) return false;
  const ir::Node& operand = *inference_->node().operands[i];
  return operand.kind == ir::NodeKind::kConstant || OperatorName(operand) == "Constant";
}

Size Op::Dim(size_t i, int64_t axis) const {
  const std::span<const ir::Dim> dims = At(i).dims;
  const std::optional<int64_t> normal = NormalAxis(axis, std::ssize(dims));
  if (!normal) return {};
  return {types_.ExprOf(dims[*normal]), ir::Culprit{i, Part::kDim, static_cast<size_t>(*normal)}};
}

Sizes Op::Shape(size_t i) const {
  Sizes shape;
  shape.reserve(At(i).dims.size());
  for (int64_t axis = 0; axis < Rank(i); ++axis) shape.push_back(Dim(i, axis));
  return shape;
}

Element Op::ElementAt(size_t i, size_t index) const {
  if (index >= At(i).values.size()) return {};
  return {At(i).values[index], ir::Culprit{i, Part::kValue, index}};
}

Size Op::Value(size_t i, size_t index) const {
  const Element element = ElementAt(i, index);
  return ir::IsFloat(At(i).dtype) ? Size() : Size(types_.ExprOf(element.value), element.source);
}

std::optional<Sizes> Op::List(size_t i, std::string_view attribute) const {
  if (!Has(i)) return Sizes(IntList(attribute).begin(), IntList(attribute).end());
  const std::optional<int64_t> length = At(i).size();
  if (!length || std::cmp_greater(*length, ir::kMaxValues)) return std::nullopt;
  Sizes list;
  list.reserve(*length);
  for (int64_t index = 0; index < *length; ++index) list.push_back(Value(i, index));
  return list;
}

std::optional<Ints> Op::Numbers(size_t i, std::string_view attribute) const {
  if (!Has(i)) return Ints(IntList(attribute).begin(), IntList(attribute).end());
  if (!At(i).is_constant() || ir::IsFloat(At(i).dtype)) return std::nullopt;
  Ints numbers(At(i).values.size());
  std::ranges::transform(At(i).values, numbers.begin(), &ir::Scalar::as_int);
  return numbers;
}

int64_t Op::Int(std::string_view attribute, int64_t fallback) const {
  const auto* value = Attribute<int64_t>(attribute);
  return value != nullptr ? *value : fallback;
}

std::span<const int64_t> Op::IntList(std::string_view attribute) const {
  const auto* list = attribute.empty() ? nullptr : Attribute<Ints>(attribute);
  return list != nullptr ? std::span(*list) : std::span<const int64_t>();
}

int64_t Op::LengthOf(std::string_view attribute) const {
  if (const auto* list = Attribute<std::vector<float>>(attribute)) return std::ssize(*list);
  if (const auto* list = Attribute<std::vector<std::string>>(attribute)) return std::ssize(*list);
  if (const auto* held = Attribute<ir::TensorAttribute>(attribute))
    return held->tensor->size().value_or(0);
  return std::ssize(IntList(attribute));
}

std::string_view Op::String(std::string_view attribute, std::string_view fallback) const {
  const auto* value = Attribute<std::string>(attribute);
  return value != nullptr ? *value : fallback;
}

void Op::Give(size_t output, std::optional<Sizes> dims) {
  if (output < results_.size()) results_[output].dims = std::move(dims);
}

void Op::GiveLike(size_t i, size_t output) {
  if (output >= results_.size() || !Ranked(i)) return;
  results_[output].dims = Shape(i);
  results_[output].like = i;
}

void Op::GiveDType(ir::DType dtype, size_t output) {
  if (output < results_.size()) results_[output].dtype = dtype;
}

void Op::GiveDTypeOf(std::string_view attribute, ir::DType fallback) {
  const int64_t number = Int(attribute, static_cast<int64_t>(fallback));
  const bool exists = number >= 0 && number <= static_cast<int64_t>(ir::DType::kLast);
  Require(exists, kBadAttribute, {"has ", attribute, " = ", number, ", which is no element type"});
  if (exists) GiveDType(number == 0 ? fallback : static_cast<ir::DType>(number));
}

void Op::GiveWhole(const ir::Type* type, size_t output) {
  if (output < results_.size()) results_[output].whole = type;
}

}  // namespace irtrace::onnx
