#include "irtrace/ir/onnx/ops/dialect.h"

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include "absl/base/no_destructor.h"
#include "absl/container/inlined_vector.h"
#include "absl/strings/str_cat.h"
#include "irtrace/ir/onnx/ops/definitions.h"
#include "irtrace/ir/onnx/ops/op.h"
#include "irtrace/ir/onnx/ops/runtime_support.h"
#include "irtrace/ir/onnx/ops/signature_check.h"

namespace irtrace::onnx {
namespace {

using ir::Culprit;
using ir::Type;
using Types = std::span<const Type* const>;

const Type* TypeOf(ir::TypePool& types, const Op::Result& result) {
  if (result.whole != nullptr) return result.whole;
  if (!result.dims)
    return result.dtype == ir::DType::kUnknown ? types.Unknown() : types.Unranked(result.dtype);
  absl::InlinedVector<ir::Dim, 6> dims;
  for (const Size& size : *result.dims) {
    const ir::Dim dim = DimOf(size.expr);
    dims.push_back(dim != ir::kUnknownDim ? dim
                                          : DimOf(types.exprs().NewSymbol({0, ir::kInfinity})));
  }
  if (result.elements.empty()) {
    return result.extremes.empty() ? types.Tensor(result.dtype, dims)
                                   : types.Spanning(result.dtype, dims, result.extremes);
  }
  std::vector<ir::Scalar> values(result.elements.size());
  std::ranges::transform(result.elements, values.begin(), &Element::value);
  return ir::Product(dims) == std::ssize(values) ? types.Tensor(result.dtype, dims, values)
                                                 : types.Tensor(result.dtype, dims);
}

// onnxruntime takes the latest version of a domain that the model does not import.
ir::OperatorSpec WithVersion(ir::OperatorSpec spec) {
  if (spec.version == 0) spec.version = LatestVersion(spec.domain);
  return spec;
}

class OnnxOperator final : public ir::Operator {
 public:
  OnnxOperator(ir::OperatorSpec given, bool needs_kernel)
      : Operator(WithVersion(std::move(given))),
        signature_(FindSignature(spec().domain, spec().name, spec().version)),
        definition_(signature_ != nullptr ? FindDefinition(spec().domain, spec().name) : nullptr),
        needs_kernel_(needs_kernel) {
    if (signature_ == nullptr) {
      absence_ = WhyAbsent(spec());
    } else if (definition_ == nullptr) {
      absence_ = {&kUncheckedOperator,
                  absl::StrCat(spec().domain, spec().domain.empty() ? "" : "::", spec().name,
                               " has no rule for its sizes")};
    }
  }

  bool structural() const override { return Has(Flow::kCalled); }
  bool opaque() const override { return absence_ && absence_->rule == &kUncheckedOperator; }
  bool deterministic() const override { return !opaque() && !structural() && !Has(Flow::kRandom); }

  const Type* Infer(ir::Inference& inference) const override {
    if (signature_ == nullptr)
      return opaque() ? inference.Skip(*absence_) : inference.Fail(*absence_);
    ir::TypePool& types = inference.types();
    const Types operands = inference.operands();
    Op op(*this, operands, types, &inference);
    Define(op);
    if (op.failed()) return inference.Fail(*std::move(op.fault()));
    absl::InlinedVector<const Type*, 2> results;
    for (const Op::Result& result : op.results()) results.push_back(TypeOf(types, result));
    if (needs_kernel_) {
      const Types inputs = operands.first(CountInputs(op, *signature_));
      if (std::optional<ir::Fault> fault = CheckKernel(spec(), *signature_, inputs, results))
        inference.Fail(*std::move(fault));
    }
    if (opaque()) return inference.Skip(*absence_);
    if (std::ranges::count(results, types.Error()) == std::ssize(results) && !results.empty())
      return types.Error();
    // What the model records then says more.
    const bool in_the_dark = std::ranges::count(operands, types.Unknown()) > 0 &&
                             std::ranges::none_of(results, &Type::ranked) && !structural();
    return in_the_dark ? types.Unknown() : types.Results(results);
  }

  // Runs the definition again, and reads where it took the fact from.
  std::optional<Culprit> SourceOf(const Culprit& fact, size_t output, Types operands,
                                  ir::TypePool& types) const override {
    if (absence_ || structural() || output >= spec().outputs) return std::nullopt;
    Op op(*this, operands, types, nullptr);
    Define(op);
    const Op::Result& result = op.results()[output];
    switch (fact.part) {
      case Culprit::Part::kDim:
        return result.dims && fact.index < result.dims->size() ? (*result.dims)[fact.index].source
                                                               : std::nullopt;
      case Culprit::Part::kValue:
        return fact.index < result.elements.size() ? result.elements[fact.index].source
                                                   : std::nullopt;
      case Culprit::Part::kShape:
        return Culprit{result.like.value_or(0), fact.part};
      case Culprit::Part::kDType:
        break;
    }
    const std::string_view variable = signature_->Output(output).variable;
    for (size_t i = 0; i < CountInputs(op, *signature_); ++i) {
      if (signature_->Input(i).variable == variable && op.At(i).dtype == result.dtype)
        return Culprit{i, fact.part};
    }
    return Culprit{0, fact.part};
  }

 private:
  bool Has(Flow flow) const { return definition_ != nullptr && definition_->flow == flow; }

  void Define(Op& op) const {
    CheckInputs(op, *signature_);
    if (!op.failed() && definition_ != nullptr) definition_->define(op);
    if (!op.failed()) CheckOutputs(op, *signature_);
  }

  const Signature* signature_;
  const Definition* definition_;
  const bool needs_kernel_;
  std::optional<ir::Fault> absence_;
};

class Onnx final : public ir::Dialect {
 public:
  explicit Onnx(bool needs_kernels) : needs_kernels_(needs_kernels) {}

  std::unique_ptr<ir::Operator> Make(ir::OperatorSpec spec) const override {
    return std::make_unique<OnnxOperator>(std::move(spec), needs_kernels_);
  }

  int64_t DefaultVersion(std::string_view domain) const override {
    return domain.empty() ? kDefaultOpset : LatestVersion(domain);
  }

 private:
  const bool needs_kernels_;
};

}  // namespace

const ir::Dialect& OnnxDialect(bool needs_kernels) {
  static const absl::NoDestructor<Onnx> plain(false);
  static const absl::NoDestructor<Onnx> with_kernels(true);
  return needs_kernels ? *with_kernels : *plain;
}

}  // namespace irtrace::onnx
