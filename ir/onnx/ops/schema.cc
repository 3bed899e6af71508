#include "irtrace/ir/onnx/ops/schema.h"

#include <algorithm>
#include <array>
#include <exception>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "google/protobuf/arena.h"
#include "irtrace/ir/graph/graph.h"
#include "irtrace/ir/onnx/ops/proto_conversion.h"
#include "irtrace/ir/onnx/ops/schema_lookup.h"
#include "irtrace/ir/onnx/rules.h"
#include "irtrace/trace/text.h"
#include "onnx/defs/schema.h"
#include "onnx/shape_inference/implementation.h"
#include "re2/re2.h"

namespace irtrace::onnx {
namespace {

using ir::Fault;
using ir::Type;
using ir::TypeKind;
using ::onnx::AttributeProto;
using ::onnx::OpSchema;
using ::onnx::TypeProto;

constexpr LazyRE2 kErrorTags = {R"(\[\w+Error\] ?|Inference error\(s\): |\(op_type:[^)]*\): )",
                                RE2::Latin1};

std::string_view DomainName(std::string_view domain) { return domain.empty() ? "ai.onnx" : domain; }

Fault Unchecked(const ir::OperatorSpec& spec, std::string_view why) {
  return {&kUncheckedOperator,
          absl::StrCat(spec.domain, spec.domain.empty() ? "" : "::", spec.name, " ", why)};
}

// Why `found` does not serve for `spec`, if it does not.
std::optional<Fault> Absence(const ir::OperatorSpec& spec, const OpSchema* found) {
  if (found != nullptr && !found->deprecated()) return std::nullopt;
  const int64_t latest = LatestVersion(spec.domain);
  if (latest == 0) return Unchecked(spec, "is a custom operator with neither a schema nor a body");
  const std::string model =
      absl::StrCat(", but the model imports ",
                   spec.version == 0 ? absl::StrCat("no opset for ", DomainName(spec.domain))
                                     : absl::StrCat("opset ", spec.version));
  const std::string help = ir::HelpOf(kOpsetMismatch);
  for (int64_t version = spec.version + 1; version <= latest; ++version) {
    const OpSchema* later = FindSchema(spec.domain, spec.name, version);
    if (later == nullptr || later->deprecated()) continue;
    return Fault{.rule = &kOpsetMismatch,
                 .message = absl::StrCat(spec.name, " needs opset ", version, " or later", model),
                 .help = help};
  }
  if (found != nullptr) {
    return Fault{
        .rule = &kOpsetMismatch,
        .message = absl::StrCat(spec.name, " was removed in opset ", found->since_version(), model),
        .help = help};
  }
  if (spec.version > latest)
    return Unchecked(spec, absl::StrCat("is not known up to opset ", latest,
                                        ", the latest that can be checked"));
  return Fault{&kUnknownOperator, absl::StrCat("no opset of ", DomainName(spec.domain),
                                               " has an operator ", spec.name)};
}

std::string Between(int least, int most, std::string_view noun) {
  if (least == most) return Counted(least, noun);
  return most == INT_MAX ? absl::StrCat("at least ", Counted(least, noun))
                         : absl::StrCat(least, " to ", Counted(most, noun));
}

// "f16, f32 or f64"
std::string Allowed(const OpSchema::FormalParameter& parameter) {
  std::vector<std::string> names;
  for (size_t number = 1; number <= static_cast<size_t>(ir::DType::kLast); ++number) {
    const Type tensor{TypeKind::kTensor, static_cast<ir::DType>(number)};
    const std::string wanted = ConstraintName(tensor);
    if (std::ranges::any_of(parameter.GetTypes(),
                            [&](const std::string* name) { return *name == wanted; })) {
      names.emplace_back(DTypeName(tensor.dtype));
    }
  }
  if (names.empty()) return "no plain tensor";
  const std::string last = names.back();
  names.pop_back();
  return names.empty() ? last : absl::StrCat(absl::StrJoin(names, ", "), " or ", last);
}

bool IsFullyTyped(const Type& type) {
  if (type.is_tensor()) return type.dtype != ir::DType::kUnknown;
  return type.kind > TypeKind::kTuple && type.kind <= TypeKind::kMap &&
         IsFullyTyped(*type.elements[0]);
}

// What libonnx's inference sees of one node. Messages are made only when they are asked for.
class NodeContext final : public ::onnx::InferenceContext {
 public:
  NodeContext(const ::onnx::NodeProto& node, const ir::Inference& inference)
      : arena_(block_.data(), block_.size()),
        node_(node),
        inference_(inference),
        inputs_(inference.operands().size()) {
    for (int i = 0; i < node.output_size(); ++i) outputs_.push_back(New<TypeProto>());
  }

  const AttributeProto* getAttribute(const std::string& name) const override {
    const auto found = std::ranges::find(node_.attribute(), name, &AttributeProto::name);
    return found == node_.attribute().end() ? nullptr : &*found;
  }

  size_t getNumInputs() const override { return inputs_.size(); }
  size_t getNumOutputs() const override { return outputs_.size(); }
  TypeProto* getOutputType(size_t index) override { return outputs_.at(index); }

  const TypeProto* getInputType(size_t index) const override {
    TypeProto*& type = inputs_.at(index);
    if (type == nullptr && !Operand(index).is(TypeKind::kNone))
      ToProto(inference_.types(), Operand(index), *(type = New<TypeProto>()));
    return type;
  }

  const ::onnx::TensorProto* getInputData(size_t index) const override {
    if (!Operand(index).is_constant()) return nullptr;
    auto* tensor = New<::onnx::TensorProto>();
    if (!ToProto(Operand(index), *tensor)) return nullptr;
    // Runtimes take a vector of one element for a bound, and ONNX's own functions pass such.
    if (node_.op_type() == "Range") tensor->clear_dims();
    return tensor;
  }

  const ::onnx::TensorShapeProto* getSymbolicInput(size_t index) const override {
    const Type& operand = Operand(index);
    if (!operand.has_values || ir::IsFloat(operand.dtype) || operand.dims.size() > 1)
      return nullptr;
    auto* shape = New<::onnx::TensorShapeProto>();
    ToProto(inference_.types(), operand, *shape);
    return shape;
  }

  const ::onnx::SparseTensorProto* getInputSparseData(size_t /*index*/) const override {
    return nullptr;
  }
  ::onnx::GraphInferencer* getGraphAttributeInferencer(const std::string& /*name*/) override {
    return nullptr;
  }

 private:
  template <typename Message>
  Message* New() const {
    return google::protobuf::Arena::Create<Message>(&arena_);
  }

  const Type& Operand(size_t index) const {
    return index < inputs_.size() ? *inference_.operands()[index]
                                  : *inference_.types().Of(TypeKind::kNone);
  }

  alignas(8) std::array<char, 4096> block_;
  mutable google::protobuf::Arena arena_;
  const ::onnx::NodeProto& node_;
  const ir::Inference& inference_;
  mutable absl::InlinedVector<TypeProto*, 4> inputs_;
  absl::InlinedVector<TypeProto*, 2> outputs_;
};

}  // namespace

struct Schema::Definition {
  // The node that libonnx is shown: attributes and outputs, and no names.
  const ::onnx::NodeProto& Node(const ir::TypePool& types) {
    if (node) return *node;
    node.emplace().set_op_type(op.spec().name);
    for (size_t i = 0; i < op.spec().outputs; ++i) node->add_output("y");
    for (const ir::Attribute& attribute : op.spec().attributes) {
      const auto declared = schema.attributes().find(attribute.name);
      ToProto(
          types, attribute,
          declared != schema.attributes().end() ? declared->second.type : AttributeProto::UNDEFINED,
          *node->add_attribute());
    }
    attribute_fault = CheckAttributes();
    return *node;
  }

  std::optional<Fault> CheckAttributes() const {
    const std::string at = absl::StrCat(" at opset ", op.spec().version);
    for (const AttributeProto& attribute : node->attribute()) {
      const auto declared = schema.attributes().find(attribute.name());
      if (declared == schema.attributes().end()) {
        // LayerNormalization is the one schema that lets any attribute through.
        if (attribute.name().starts_with("__") || schema.Name() == "LayerNormalization") continue;
        return Fault{&kBadAttribute,
                     absl::StrCat(schema.Name(), " has no attribute ", attribute.name(), at)};
      }
      if (declared->second.type == attribute.type()) continue;
      const auto type = [](AttributeProto::AttributeType each) {
        return absl::AsciiStrToLower(AttributeProto::AttributeType_Name(each));
      };
      return Fault{
          &kBadAttribute,
          absl::StrCat(schema.Name(), " needs ", type(declared->second.type), " for its attribute ",
                       attribute.name(), ", but got ", type(attribute.type()))};
    }
    std::vector<std::string> missing;
    for (const auto& [name, declared] : schema.attributes()) {
      if (declared.required && declared.type != AttributeProto::GRAPH &&
          op.FindAttribute(name) == nullptr)
        missing.push_back(name);
    }
    if (missing.empty()) return std::nullopt;
    return Fault{&kBadAttribute, absl::StrCat(schema.Name(), " needs the attribute ",
                                              std::ranges::min(missing), at)};
  }

  std::optional<Fault> CheckCounts(size_t inputs) const {
    const auto fault = [&](std::string_view verb, int least, int most, size_t given,
                           std::string_view noun) -> std::optional<Fault> {
      if (std::cmp_greater_equal(given, least) && std::cmp_less_equal(given, most))
        return std::nullopt;
      return Fault{&kWrongArity,
                   absl::StrCat(schema.Name(), " ", verb, " ", Between(least, most, noun),
                                " at opset ", op.spec().version, ", but the node has ", given)};
    };
    const std::optional<Fault> in =
        fault("takes", schema.min_input(), schema.max_input(), inputs, "input");
    return in ? in
              : fault("gives", schema.min_output(), schema.max_output(), op.spec().outputs,
                      "output");
  }

  bool Allows(size_t formal, const Type& type) {
    const auto check = [&] {
      const std::string name = ConstraintName(type);
      return std::ranges::any_of(schema.inputs()[formal].GetTypes(),
                                 [&](const std::string* each) { return *each == name; });
    };
    if (!type.is_tensor()) return check();
    const auto [entry, is_new] = allowed.try_emplace(std::pair(formal, type.dtype));
    if (is_new) entry->second = check();
    return entry->second;
  }

  std::optional<Fault> CheckTypes(const ir::Inference& inference, size_t inputs) {
    const auto operands = inference.operands();
    const auto name = [&](size_t i) { return inference.node().operands[i]->name; };
    const auto spell = [&](size_t i) {
      return operands[i]->is_tensor() ? std::string(DTypeName(operands[i]->dtype))
                                      : ToString(inference.types(), *operands[i]);
    };
    absl::InlinedVector<std::pair<const std::string*, size_t>, 4> bound;
    for (size_t i = 0; i < inputs; ++i) {
      const size_t formal = std::min(i, schema.inputs().size() - 1);
      const OpSchema::FormalParameter& parameter = schema.inputs()[formal];
      const Type& type = *operands[i];
      if (type.is(TypeKind::kNone) && parameter.GetOption() != OpSchema::Optional &&
          parameter.GetIsHomogeneous()) {
        return Fault{&kWrongArity,
                     absl::StrCat(schema.Name(), " needs its input ", parameter.GetName(),
                                  ", but the node leaves it out")};
      }
      if (!IsFullyTyped(type) && !type.is(TypeKind::kTuple)) continue;
      const ir::Culprit culprit{i, ir::Culprit::Part::kDType};
      if (!Allows(formal, type)) {
        return Fault{&kTypeMismatch,
                     absl::StrCat(schema.Name(), " takes ", Allowed(parameter), " as ",
                                  parameter.GetName(), ", but ", name(i), " is ", spell(i)),
                     {culprit}};
      }
      if (!parameter.GetIsHomogeneous()) continue;
      const auto first = std::ranges::find_if(
          bound, [&](const auto& each) { return *each.first == parameter.GetTypeStr(); });
      if (first == bound.end()) {
        bound.emplace_back(&parameter.GetTypeStr(), i);
      } else if (const size_t j = first->second;
                 operands[j]->dtype != type.dtype || operands[j]->kind != type.kind) {
        return Fault{&kTypeMismatch,
                     absl::StrCat(schema.Name(), " needs one element type, but ", name(j), " is ",
                                  spell(j), " and ", name(i), " is ", spell(i)),
                     {{j, ir::Culprit::Part::kDType}, culprit}};
      }
    }
    return std::nullopt;
  }

  // For an operator that is defined by a function body alone.
  void InferBody(NodeContext& context) const {
    std::vector<TypeProto> inputs(context.getNumInputs());
    ::onnx::NodeProto call = *node;
    for (size_t i = 0; i < inputs.size(); ++i) {
      call.add_input(context.hasInput(i) ? "x" : "");
      if (context.hasInput(i)) inputs[i] = *context.getInputType(i);
    }
    ::onnx::FunctionProto body;
    if (schema.HasFunction()) {
      body = *schema.GetFunction();
    } else if (!schema.HasContextDependentFunction() ||
               !schema.BuildContextDependentFunction(
                   ::onnx::FunctionBodyBuildContextImpl(call, inputs), body)) {
      return;
    }
    std::vector<AttributeProto> attributes(call.attribute().begin(), call.attribute().end());
    for (const auto& [name, declared] : schema.attributes()) {
      if (op.FindAttribute(name) == nullptr && declared.default_value.has_type())
        attributes.push_back(declared.default_value);
    }
    const std::vector<TypeProto> outputs =
        ::onnx::shape_inference::InferFunctionOutputTypes(body, inputs, attributes);
    for (size_t i = 0; i < std::min(outputs.size(), context.getNumOutputs()); ++i)
      *context.getOutputType(i) = outputs[i];
  }

  const ir::Operator& op;
  const OpSchema& schema;
  ::onnx::InferenceFunction infer;
  std::optional<::onnx::NodeProto> node;
  std::optional<Fault> attribute_fault;
  absl::flat_hash_map<std::pair<size_t, ir::DType>, bool> allowed;
};

Schema::Schema(const ir::Operator& op) {
  const ir::OperatorSpec& spec = op.spec();
  const OpSchema* found = FindSchema(spec.domain, spec.name, spec.version);
  absence_ = Absence(spec, found);
  if (absence_) return;
  definition_ = std::make_unique<Definition>(Definition{op, *found});
  // A later version's inference serves too, and spares the registry that a function body needs.
  if (!found->has_type_and_shape_inference_function())
    found = FindSchema(spec.domain, spec.name, INT_MAX);
  if (found->has_type_and_shape_inference_function())
    definition_->infer = found->GetTypeAndShapeInferenceFunction();
}

Schema::~Schema() = default;

std::optional<Fault> Schema::CheckSignature(const ir::Inference& inference) const {
  const auto operands = inference.operands();
  size_t inputs = operands.size();
  // Subgraphs come last, and inputs that are left out at the end do not count.
  while (inputs > 0 && operands[inputs - 1]->is_function()) --inputs;
  while (std::cmp_greater(inputs, definition_->schema.max_input()) &&
         operands[inputs - 1]->is(TypeKind::kNone))
    --inputs;
  definition_->Node(inference.types());
  if (std::optional<Fault> fault = definition_->CheckCounts(inputs)) return fault;
  return definition_->attribute_fault ? definition_->attribute_fault
                                      : definition_->CheckTypes(inference, inputs);
}

const Type* Schema::Infer(ir::Inference& inference) const {
  for (const Type* operand : inference.operands()) {
    if (!operand->is(TypeKind::kNone) && !IsFullyTyped(*operand))
      return inference.types().Unknown();
  }
  NodeContext context(definition_->Node(inference.types()), inference);
  try {
    definition_->infer ? definition_->infer(context) : definition_->InferBody(context);
  } catch (const std::exception& error) {
    std::string why = error.what();
    RE2::GlobalReplace(&why, *kErrorTags, "");
    return inference.Fail(
        {&kInferenceFailed, absl::StrCat(definition_->schema.Name(), " is rejected by its schema: ",
                                         absl::StripAsciiWhitespace(why))});
  }
  absl::InlinedVector<const Type*, 2> results;
  for (size_t i = 0; i < context.getNumOutputs(); ++i)
    results.push_back(FromProto(inference.types(), *context.getOutputType(i)));
  return inference.types().Results(results);
}

}  // namespace irtrace::onnx
