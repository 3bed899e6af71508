#include "irtrace/ir/graph/builtins.h"

#include <algorithm>
#include <array>
#include <utility>

#include "absl/strings/str_cat.h"
#include "irtrace/ir/graph/graph.h"
#include "irtrace/ir/graph/rules.h"
#include "irtrace/trace/text.h"

namespace irtrace::ir {
namespace {

const Type* BadCall(Inference& inference, std::string message) {
  return inference.Fail({&kBadCall, std::move(message)});
}

// Nothing can be said of an operation on such an operand, and the result is like it.
bool IsOpaque(const Type& type) { return type.kind < TypeKind::kNone; }

const Type* InferCall(const Operator& op, Inference& inference) {
  const auto operands = inference.operands();
  if (operands.empty()) return BadCall(inference, "call needs something to call");
  const Type* callee = operands[0];
  if (callee->is(TypeKind::kClosure) && callee->graph->parent == nullptr &&
      !op.spec().attributes.empty()) {
    callee = inference.types().Intern(
        {.kind = TypeKind::kClosure, .graph = callee->graph, .bound = &op});
  }
  return inference.Call(callee, operands.subspan(1), inference.node().operands.subspan(1), {});
}

const Type* InferTuple(const Operator& /*op*/, Inference& inference) {
  return inference.types().Compound(TypeKind::kTuple, inference.operands());
}

const Type* InferGet(const Operator& op, Inference& inference) {
  const Attribute* attribute = op.FindAttribute("index");
  const auto* index = attribute != nullptr ? std::get_if<int64_t>(&attribute->value) : nullptr;
  if (index == nullptr || inference.operands().size() != 1) {
    return BadCall(inference, "get takes one tuple and an integer attribute 'index'");
  }
  const Type* tuple = inference.operands()[0];
  if (IsOpaque(*tuple)) return tuple;
  if (!tuple->is(TypeKind::kTuple) || *index < 0 ||
      std::cmp_greater_equal(*index, tuple->elements.size())) {
    return BadCall(inference,
                   absl::StrCat(ToString(inference.types(), *tuple), " has no item ", *index));
  }
  return tuple->elements[*index];
}

const Type* InferSwitch(const Operator& /*op*/, Inference& inference) {
  const auto operands = inference.operands();
  if (operands.size() != 3) {
    return BadCall(inference, absl::StrCat("switch takes a condition and two values, but got ",
                                           Counted(operands.size(), "operand")));
  }
  const Type& condition = *operands[0];
  if (condition.is(TypeKind::kError) || condition.is(TypeKind::kNever)) return &condition;
  if (!IsOpaque(condition) &&
      (condition.dtype != DType::kBool || condition.size().value_or(1) != 1)) {
    return BadCall(inference, absl::StrCat("switch needs one bool as its condition, but got ",
                                           ToString(inference.types(), condition)));
  }
  if (const std::optional<bool> truth = Truth(condition)) return operands[*truth ? 1 : 2];
  const auto nodes = inference.node().operands;
  return JoinArms(inference, {"the true branch", operands[1], nullptr, nodes[1]},
                  {"the false branch", operands[2], nullptr, nodes[2]}, true);
}

const Type* InferPartial(const Operator& /*op*/, Inference& inference) {
  const auto operands = inference.operands();
  if (!operands.empty() && IsOpaque(*operands[0])) return operands[0];
  if (operands.empty() || !operands[0]->is_function()) {
    return BadCall(inference, "partial needs a function as its first operand");
  }
  return inference.types().Compound(TypeKind::kPartial, operands);
}

using InferFunction = const Type* (*)(const Operator&, Inference&);

constexpr std::array<std::pair<std::string_view, InferFunction>, 5> kBuiltins = {{
    {"call", InferCall},
    {"tuple", InferTuple},
    {"get", InferGet},
    {"switch", InferSwitch},
    {"partial", InferPartial},
}};

auto FindBuiltin(std::string_view name) {
  return std::ranges::find_if(kBuiltins, [&](const auto& row) { return row.first == name; });
}

class Builtin final : public Operator {
 public:
  explicit Builtin(OperatorSpec given)
      : Operator(std::move(given)), infer_(FindBuiltin(spec().name)->second) {}

  const Type* Infer(Inference& inference) const override { return infer_(*this, inference); }
  bool structural() const override { return true; }
  // A callee may draw random numbers.
  bool deterministic() const override { return infer_ != InferCall; }

  std::optional<Culprit> SourceOf(const Culprit& fact, size_t /*output*/,
                                  std::span<const Type* const> operands,
                                  TypePool& /*types*/) const override {
    if (infer_ != InferSwitch || operands.size() != 3) return std::nullopt;
    return Culprit{Truth(*operands[0]).value_or(true) ? 1U : 2U, fact.part, fact.index};
  }

 private:
  InferFunction infer_;
};

bool Conflict(TypePool& types, const Type* a, const Type* b, bool same_rank) {
  return types.Join(a, b) == nullptr ||
         (same_rank && a->ranked && b->ranked && a->dims.size() != b->dims.size());
}

// The node that gives the arm's result, or item `item` of it.
DebugInfo ProducerOf(const Arm& arm, std::optional<size_t> item) {
  if (arm.producer != nullptr) return arm.producer->debug_info;
  const Type* callee = arm.callee;
  while (callee != nullptr && callee->is(TypeKind::kPartial)) callee = callee->elements[0];
  if (callee == nullptr || callee->graph == nullptr) return {};
  const std::vector<Node*>& outputs = callee->graph->outputs;
  const size_t index = outputs.size() == 1 ? 0 : item.value_or(outputs.size());
  const Node* output = index < outputs.size() ? outputs[index] : nullptr;
  return output != nullptr ? output->debug_info : callee->graph->debug_info;
}

}  // namespace

bool IsBuiltinName(std::string_view name) { return FindBuiltin(name) != kBuiltins.end(); }

std::unique_ptr<Operator> MakeBuiltin(OperatorSpec spec) {
  return std::make_unique<Builtin>(std::move(spec));
}

std::optional<bool> Truth(const Type& condition) {
  if (condition.values.size() != 1 || !condition.values[0].known()) return std::nullopt;
  return condition.values[0].as_int() != 0;
}

const Type* JoinArms(Inference& inference, const Arm& first, const Arm& second, bool same_rank) {
  TypePool& types = inference.types();
  const Type* a = first.result;
  const Type* b = second.result;
  std::optional<size_t> item;
  if (a->is(TypeKind::kTuple) && b->is(TypeKind::kTuple) &&
      a->elements.size() == b->elements.size()) {
    for (size_t i = 0; i < a->elements.size() && !item; ++i) {
      if (Conflict(types, a->elements[i], b->elements[i], same_rank)) item = i;
    }
  }
  if (item) {
    a = a->elements[*item];
    b = b->elements[*item];
  } else if (!Conflict(types, a, b, same_rank)) {
    return types.Join(a, b);
  }
  const std::string gives_a = absl::StrCat(first.name, " gives ", ToString(types, *a));
  const std::string gives_b = absl::StrCat(second.name, " gives ", ToString(types, *b));
  return inference.Fail({
      .rule = &kBranchMismatch,
      .message =
          absl::StrCat("the branches disagree", item ? absl::StrCat(" on output ", *item) : "",
                       ": ", gives_a, ", but ", gives_b),
      .related = {{ProducerOf(first, item), gives_a}, {ProducerOf(second, item), gives_b}},
  });
}

}  // namespace irtrace::ir
