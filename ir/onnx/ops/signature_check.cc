#include "irtrace/ir/onnx/ops/signature_check.h"

#include <algorithm>
#include <array>
#include <bit>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "irtrace/trace/text.h"

namespace irtrace::onnx {
namespace {

using Part = ir::Culprit::Part;

// The registries let these have any attribute, but do not say so.
constexpr std::string_view kAnyAttribute =
    "LayerNormalization SimplifiedLayerNormalization EPContext";

// In the order of the alternatives of ir::Attribute::value.
constexpr std::array<std::string_view, 9> kKinds = {
    "int", "float", "string", "ints", "floats", "strings", "tensor", "type_proto", "reference"};

// "f16, f32 or f64"
std::string Allowed(TypeSet types) {
  std::vector<std::string_view> names;
  for (int number = 1; number <= static_cast<int>(ir::DType::kLast); ++number) {
    if ((types >> number & 1) != 0) names.push_back(DTypeName(static_cast<ir::DType>(number)));
  }
  for (const auto& [kind, name] : {std::pair(ir::TypeKind::kSequence, "a sequence"),
                                   std::pair(ir::TypeKind::kOptional, "an optional"),
                                   std::pair(ir::TypeKind::kMap, "a map")}) {
    if ((types & BitOf({kind})) != 0) names.emplace_back(name);
  }
  if (names.size() <= 1) return names.empty() ? "a sparse tensor" : std::string(names[0]);
  return absl::StrCat(absl::StrJoin(std::span(names).first(names.size() - 1), ", "), " or ",
                      names.back());
}

void CheckCount(Op& op, std::span<const Formal> formals, size_t least, size_t given,
                std::string_view verb, std::string_view noun) {
  const bool unbounded = !formals.empty() && formals.back().variadic;
  if (given >= least && (unbounded || given <= formals.size())) return;
  const std::string wanted = unbounded ? absl::StrCat("at least ", Counted(least, noun))
                             : least == formals.size()
                                 ? Counted(least, noun)
                                 : absl::StrCat(least, " to ", Counted(formals.size(), noun));
  op.Fail(kWrongArity, {verb, wanted, " at opset ", op.version(), ", but the node has ",
                        static_cast<int64_t>(given)});
}

bool HasKind(const ir::Attribute& attribute, std::string_view wanted) {
  const std::string_view kind = kKinds[attribute.value.index()];
  const auto* list = std::get_if<Ints>(&attribute.value);
  return kind == wanted || (kind == "tensor" && wanted == "sparse_tensor") ||
         (list != nullptr && list->empty() && wanted.ends_with('s'));
}

void CheckAttributes(Op& op, const Signature& signature) {
  std::vector<bool> given(signature.attributes.size());
  for (const ir::Attribute& attribute : op.attributes()) {
    const auto formal =
        std::ranges::find(signature.attributes, attribute.name, &FormalAttribute::name);
    if (formal == signature.attributes.end()) {
      op.Require(attribute.name.starts_with("__") || IsOneOf(op.name(), kAnyAttribute),
                 kBadAttribute, {"has no attribute ", attribute.name, " at opset ", op.version()});
      continue;
    }
    const size_t index = formal - signature.attributes.begin();
    op.Require(!given[index], kBadAttribute, {"has the attribute ", attribute.name, " twice"});
    given[index] = true;
    op.Require(HasKind(attribute, formal->kind), kBadAttribute,
               {"needs ", formal->kind, " for its attribute ", attribute.name, ", but got ",
                kKinds[attribute.value.index()]});
  }
  for (size_t i = 0; i < given.size(); ++i) {
    const FormalAttribute& formal = signature.attributes[i];
    if (!given[i] && !formal.optional && formal.kind != "graph")
      op.Fail(kBadAttribute, {"needs the attribute ", formal.name, " at opset ", op.version()});
  }
}

std::string TypeText(const Op& op, size_t i) {
  const ir::Type& type = op.At(i);
  return type.is_tensor() ? std::string(DTypeName(type.dtype)) : ToString(op.types(), type);
}

// The first of the operands before `end` whose type is known and has this variable.
std::optional<size_t> Binding(const Op& op, const Signature& signature, std::string_view variable,
                              size_t end) {
  for (size_t i = 0; i < end && !variable.empty(); ++i) {
    if (signature.Input(i).variable == variable && BitOf(op.At(i)) != 0) return i;
  }
  return std::nullopt;
}

void CheckType(Op& op, const Signature& signature, size_t i) {
  const Formal& formal = signature.Input(i);
  if (!op.Has(i) && !formal.optional && !(formal.variadic && formal.variable.empty()))
    return op.Fail(kWrongArity, {"needs its input ", formal.name, ", but the node leaves it out"});
  const TypeSet type = BitOf(op.At(i));
  if (type == 0) return;
  const Source culprit({i, Part::kDType});
  if ((formal.types & type) == 0) {
    return op.Fail(kTypeMismatch, {"takes ", Allowed(formal.types), " as ", formal.name, ", but ",
                                   op.Name(i), " is ", TypeText(op, i), culprit});
  }
  const std::optional<size_t> first = Binding(op, signature, formal.variable, i);
  if (!first || BitOf(op.At(*first)) == type) return;
  op.Fail(kTypeMismatch,
          {"needs one element type, but ", op.Name(*first), " is ", TypeText(op, *first), " and ",
           op.Name(i), " is ", TypeText(op, i), Source({*first, Part::kDType}), culprit});
}

}  // namespace

size_t CountInputs(const Op& op, const Signature& signature) {
  size_t inputs = op.count();
  while (inputs > 0 && op.At(inputs - 1).is_function()) --inputs;
  // Those that are left out at the end do not count.
  while (inputs > signature.inputs.size() && !op.Has(inputs - 1)) --inputs;
  return inputs;
}

void CheckInputs(Op& op, const Signature& signature) {
  const size_t inputs = CountInputs(op, signature);
  CheckCount(op, signature.inputs, signature.least_inputs, inputs, "takes ", "input");
  CheckCount(op, signature.outputs, signature.least_outputs, op.outputs(), "gives ", "output");
  CheckAttributes(op, signature);
  for (size_t i = 0; i < inputs && !op.failed(); ++i) CheckType(op, signature, i);
  for (size_t output = 0; output < op.outputs() && !op.failed(); ++output) {
    const Formal& formal = signature.Output(output);
    if (const std::optional<size_t> i = Binding(op, signature, formal.variable, inputs)) {
      op.GiveDType(op.At(*i).dtype, output);
    } else if (std::has_single_bit(formal.types) && formal.types <= UINT32_MAX) {
      op.GiveDType(static_cast<ir::DType>(std::countr_zero(formal.types)), output);
    }
  }
}

void CheckOutputs(Op& op, const Signature& signature) {
  for (size_t output = 0; output < op.outputs(); ++output) {
    const Op::Result& result = op.results()[output];
    const TypeSet type = result.whole != nullptr ? 0 : BitOf({ir::TypeKind::kTensor, result.dtype});
    const TypeSet allowed = signature.Output(output).types;
    if (type == 0 || (allowed & type) != 0) continue;
    op.Fail(kTypeMismatch, {"gives ", Allowed(allowed), " at opset ", op.version(), ", and not ",
                            DTypeName(result.dtype)});
  }
}

}  // namespace irtrace::onnx
