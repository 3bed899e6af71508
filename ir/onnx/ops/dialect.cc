#include "irtrace/ir/onnx/ops/dialect.h"

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include "absl/base/no_destructor.h"
#include "irtrace/ir/onnx/ops/checks/checker.h"
#include "irtrace/ir/onnx/ops/control_flow.h"
#include "irtrace/ir/onnx/ops/evaluate.h"
#include "irtrace/ir/onnx/ops/fact_sources.h"
#include "irtrace/ir/onnx/ops/refine.h"
#include "irtrace/ir/onnx/ops/schema.h"
#include "irtrace/ir/onnx/read/operator_table.h"

namespace irtrace::onnx {
namespace {

using ir::DType;
using ir::Scalar;
using ir::Type;

constexpr std::string_view kRandom =
    "Bernoulli Dropout Multinomial RandomNormal RandomNormalLike RandomUniform RandomUniformLike";
// Their attributes are data, or use the largest integer to mean "to the end".
constexpr std::string_view kAnyAttributes =
    "Constant Shape Slice TfIdfVectorizer NegativeLogLikelihoodLoss SoftmaxCrossEntropyLoss";
// The length of one of their operands is the rank of their result.
constexpr std::string_view kRankFromOperand =
    "Reshape Expand ConstantOfShape Unsqueeze Col2Im AffineGrid CenterCropPad";
// libonnx adds up their sizes along the axis in 32 bits.
constexpr std::string_view kNarrowAxis = "Concat Split SplitToSequence";

// libonnx's inference does not guard its arithmetic. Below these bounds it cannot overflow into a
// division by zero, which would kill the process.
constexpr int64_t kMaxAttribute = INT32_MAX;
constexpr int64_t kMaxElements = int64_t{1} << 56;

bool HasHugeAttribute(const ir::OperatorSpec& spec) {
  const auto huge = [](int64_t value) { return value > kMaxAttribute || value < -kMaxAttribute; };
  return spec.domain.empty() && !IsOneOf(spec.name, kAnyAttributes) &&
         std::ranges::any_of(spec.attributes, [&](const ir::Attribute& attribute) {
           const auto* one = std::get_if<int64_t>(&attribute.value);
           const auto* list = std::get_if<Ints>(&attribute.value);
           return attribute.name != "seed" &&
                  ((one != nullptr && huge(*one)) ||
                   (list != nullptr && std::ranges::any_of(*list, huge)));
         });
}

bool IsHuge(const Type& type) {
  ir::Dim elements = 1;
  for (const ir::Dim dim : type.dims) elements = Times(elements, std::max<ir::Dim>(dim, 1));
  return elements < 0 || elements > kMaxElements;
}

bool AxisFits32Bits(const OpView& op) {
  const int64_t axis = op.Int("axis", op.name() == "Concat" ? 1 : 0);
  ir::Dim total = 0;
  for (size_t i = 0; i < op.count(); ++i)
    total = Plus(total, std::max<ir::Dim>(op.Dim(i, axis), 0));
  return total >= 0 && total <= INT32_MAX;
}

template <typename T>
const Type* ListConstant(ir::TypePool& types, std::span<const T> items, bool is_scalar) {
  constexpr bool kIsFloat = std::is_same_v<T, float>;
  Scalars values;
  for (const T item : items)
    values.push_back(kIsFloat ? Scalar::Float(static_cast<double>(item))
                              : Scalar::Int(static_cast<int64_t>(item)));
  return types.Tensor(kIsFloat ? DType::kF32 : DType::kI64,
                      Ints(is_scalar ? 0 : 1, std::ssize(items)), values);
}

// The value of a Constant with one attribute, or null where libonnx has to say.
const Type* ConstantOf(const ir::Attribute& attribute, ir::TypePool& types) {
  if (const auto* tensor = std::get_if<ir::TensorAttribute>(&attribute.value))
    return tensor->tensor;
  if (const auto* one = std::get_if<int64_t>(&attribute.value))
    return ListConstant<int64_t>(types, {one, 1}, true);
  if (const auto* one = std::get_if<float>(&attribute.value))
    return ListConstant<float>(types, {one, 1}, true);
  if (const auto* list = std::get_if<std::vector<float>>(&attribute.value))
    return ListConstant<float>(types, *list, false);
  const auto* list = std::get_if<Ints>(&attribute.value);
  return list != nullptr && attribute.name == "value_ints"
             ? ListConstant<int64_t>(types, *list, false)
             : nullptr;
}

bool HasOnlyExtremes(const OpView& op) {
  for (size_t i = 0; i < op.count(); ++i) {
    if (op.At(i).extremes) return true;
  }
  return false;
}

class OnnxOperator final : public ir::Operator {
 public:
  explicit OnnxOperator(ir::OperatorSpec given) : Operator(std::move(given)) {}

  bool structural() const override { return Resolved().control_flow != nullptr; }
  bool opaque() const override {
    const std::optional<ir::Fault>& absence = Resolved().schema.absence();
    return absence && absence->rule == &kUncheckedOperator;
  }
  bool deterministic() const override {
    return !opaque() && !structural() && !IsOneOf(spec().name, kRandom);
  }

  const Type* Infer(ir::Inference& inference) const override {
    const Parts& parts = Resolved();
    if (const std::optional<ir::Fault>& absence = parts.schema.absence()) {
      return opaque() ? inference.Skip(*absence) : inference.Fail(*absence);
    }
    if (std::optional<ir::Fault> fault = parts.schema.CheckSignature(inference))
      return inference.Fail(*std::move(fault));
    Checker op(*this, inference);
    if (parts.huge_attribute) op.Fail(kBadAttribute, {}, "has an attribute beyond ", kMaxAttribute);
    if (parts.check != nullptr && !op.fault()) parts.check(op);
    if (op.fault() && op.fault()->rule->level == Level::kError)
      return inference.Fail(*std::move(op.fault()));
    if (op.fault()) inference.Warn(*op.fault());
    if (parts.control_flow != nullptr) return parts.control_flow(op, inference);

    ir::TypePool& types = inference.types();
    if (spec().name == "Constant" && spec().attributes.size() == 1) {
      if (const Type* constant = ConstantOf(spec().attributes[0], types)) return constant;
    }
    if (!IsSafeToInfer(op)) return types.Unknown();
    const Type* result = parts.schema.Infer(inference);
    if (result->kind < ir::TypeKind::kTensor) return result;
    std::vector<const Type*> results = {result};
    if (spec().outputs != 1) results.assign(result->elements.begin(), result->elements.end());
    if (parts.refine != nullptr && (parts.refine->overrules || !results[0]->size())) {
      results[0] = Refine(types, *results[0], parts.refine->dims(op), parts.refine->overrules);
    }
    for (size_t i = 0; parts.evaluate != nullptr && i < results.size(); ++i) {
      const Type& shape = *results[i];
      const int64_t size = shape.size().value_or(0);
      if (size == 0) continue;
      // Working through a long operand whose elements were not kept would give nothing.
      const bool too_long = std::cmp_greater(size, ir::kMaxValues) ||
                            (std::cmp_greater(size, ir::kMaxRank) && HasOnlyExtremes(op));
      const Scalars values = too_long ? Scalars() : parts.evaluate(op, results, i);
      if (std::ssize(values) == size) results[i] = types.Tensor(shape.dtype, shape.dims, values);
      if (results[i] != &shape) continue;
      if (const std::optional<ir::Extremes> extremes = EvaluateExtremes(op, shape))
        results[i] = types.Spanning(shape.dtype, shape.dims, *extremes);
    }
    return types.Results(results);
  }

  std::optional<ir::Culprit> SourceOf(const ir::Culprit& fact, const Type& output,
                                      std::span<const Type* const> operands) const override {
    if (structural() || opaque()) return std::nullopt;
    return SourceOfFact(OpView(*this, operands), fact, output,
                        Operator::SourceOf(fact, output, operands));
  }

 private:
  struct Parts {
    explicit Parts(const Operator& op) : schema(op), huge_attribute(HasHugeAttribute(op.spec())) {
      if (!op.spec().domain.empty() || schema.absence()) return;
      const std::string& name = op.spec().name;
      check = FindCheck(name);
      control_flow = FindControlFlow(name);
      refine = FindRefiner(name);
      evaluate = FindEvaluator(name);
      rank_from_operand = IsOneOf(name, kRankFromOperand);
      narrow_axis = IsOneOf(name, kNarrowAxis);
    }

    Schema schema;
    bool huge_attribute;
    bool rank_from_operand = false;
    bool narrow_axis = false;
    Check check = nullptr;
    ControlFlow control_flow = nullptr;
    const Refiner* refine = nullptr;
    Evaluator evaluate = nullptr;
  };

  // On first use, since a node that is never reached needs no schema.
  const Parts& Resolved() const { return parts_ ? *parts_ : parts_.emplace(*this); }

  bool IsSafeToInfer(const OpView& op) const {
    const size_t first_list = spec().name == "ConstantOfShape" ? 0 : 1;
    for (size_t i = 0; i < op.count(); ++i) {
      const Type& operand = op.At(i);
      if (operand.is_function() || IsHuge(operand)) return false;
      if (Resolved().rank_from_operand && i >= first_list && operand.dtype == DType::kI64 &&
          std::cmp_greater(op.Dim(i, 0), ir::kMaxRank)) {
        return false;
      }
    }
    return !Resolved().narrow_axis || AxisFits32Bits(op);
  }

  static const Type* Refine(ir::TypePool& types, const Type& inferred, std::optional<Ints> dims,
                            bool overrules) {
    if (!dims || !inferred.is_tensor() || (inferred.ranked && inferred.dims.size() != dims->size()))
      return &inferred;
    for (size_t i = 0; !overrules && i < inferred.dims.size(); ++i) {
      if (inferred.dims[i] != ir::kUnknownDim) (*dims)[i] = inferred.dims[i];
    }
    return types.Tensor(inferred.dtype, *dims);
  }

  mutable std::optional<Parts> parts_;
};

class Onnx final : public ir::Dialect {
 public:
  std::unique_ptr<ir::Operator> Make(ir::OperatorSpec spec) const override {
    return std::make_unique<OnnxOperator>(std::move(spec));
  }

  int64_t DefaultVersion(std::string_view domain) const override {
    return domain.empty() ? kDefaultOpset : 0;
  }
};

}  // namespace

const ir::Dialect& OnnxDialect() {
  static const absl::NoDestructor<Onnx> dialect;
  return *dialect;
}

}  // namespace irtrace::onnx
