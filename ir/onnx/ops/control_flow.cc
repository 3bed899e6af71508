#include "irtrace/ir/onnx/ops/control_flow.h"

#include <algorithm>
#include <vector>

#include "absl/strings/str_cat.h"
#include "irtrace/ir/graph/builtins.h"
#include "irtrace/ir/graph/graph.h"
#include "irtrace/ir/graph/rules.h"
#include "irtrace/ir/onnx/rules.h"
#include "irtrace/trace/text.h"

namespace irtrace::onnx {
namespace {

using ir::DType;
using ir::Inference;
using ir::Type;
using ir::TypeKind;
using Types = std::vector<const Type*>;

// A carried type widens at least one step in each round, so this is far more than any loop needs.
constexpr size_t kMaxRounds = 2 * ir::kMaxRank;

// Fails unless the last `count` operands are graphs that each give `results` values.
bool HasSubgraphs(const OpView& op, Inference& inference, size_t count, size_t results) {
  for (size_t back = 1; back <= count; ++back) {
    const ir::Graph* graph = op.count() > back ? op.At(op.count() - back).graph : nullptr;
    if (graph == nullptr) {
      inference.Fail(
          {&kBadAttribute, absl::StrCat(op.name(), " needs ", Counted(count, "subgraph"))});
      return false;
    }
    if (graph->outputs.size() != results) {
      inference.Fail({&kWrongArity, absl::StrCat(op.name(), " needs ", Counted(results, "output"),
                                                 " from its subgraph ", graph->name,
                                                 ", but that has ", graph->outputs.size())});
      return false;
    }
  }
  return true;
}

// The `count` results of a call. A failure or an unknown result stands for each.
Types Unpack(const Type* result, size_t count) {
  if (count != 1 && result->is(TypeKind::kTuple))
    return {result->elements.begin(), result->elements.end()};
  return Types(count, result);
}

const Type* WithAxis(ir::TypePool& types, const Type* item, int64_t axis, ir::Dim size) {
  const std::optional<size_t> normal = NormalAxis(axis, std::ssize(item->dims) + 1);
  if (!item->ranked || !normal) return types.WithoutShapes(item);
  Ints dims(item->dims.begin(), item->dims.end());
  dims.insert(dims.begin() + static_cast<ptrdiff_t>(*normal), size);
  return types.Tensor(item->dtype, dims);
}

const Type* If(const OpView& op, Inference& inference) {
  if (!HasSubgraphs(op, inference, 2, op.outputs())) return inference.types().Error();
  if (op.At(0).is(TypeKind::kError)) return &op.At(0);
  if (op.At(0).size().value_or(1) != 1) {
    return inference.Fail({&kWrongRank,
                           absl::StrCat("If needs one bool as its condition, but got ",
                                        ToString(inference.types(), op.At(0))),
                           {{0, ir::Culprit::Part::kShape}}});
  }
  const auto branch = [&](size_t i) { return inference.Call(&op.At(i), {}, {}, false); };
  if (const std::optional<bool> truth = ir::Truth(op.At(0))) return branch(*truth ? 1 : 2);
  const ir::Arm then_arm{"the then-branch", branch(1), &op.At(1)};
  const ir::Arm else_arm{"the else-branch", branch(2), &op.At(2)};
  return JoinArms(inference, then_arm, else_arm, false);
}

// A subgraph that is called again and again, and passes values on to its next round.
struct Body {
  Types arguments;
  std::vector<const ir::Node*> sources;
  size_t first_carried_argument = 0;
  size_t first_carried_result = 0;
  size_t carried = 0;
};

// Calls the body until the carried types in `body.arguments` are stable, and returns its results.
Types Iterate(const OpView& op, Inference& inference, Body& body, bool speculative) {
  ir::TypePool& types = inference.types();
  const Type& callee = op.At(op.count() - 1);
  for (size_t round = 0;; ++round) {
    Types results = Unpack(inference.Call(&callee, body.arguments, body.sources, speculative),
                           callee.graph->outputs.size());
    // Another round would report the same fault in other words.
    if (std::ranges::count(results, types.Error()) > 0) return results;
    bool widened = false;
    for (size_t i = 0; i < body.carried; ++i) {
      const Type*& given = body.arguments[body.first_carried_argument + i];
      const Type* returned = results[body.first_carried_result + i];
      // A body may fill an optional that it was given, and return its content.
      if (given->is(TypeKind::kOptional) && !returned->is(TypeKind::kOptional)) continue;
      const Type* joined = round < kMaxRounds ? types.Join(given, returned) : types.Unknown();
      if (joined == nullptr) {
        const ir::Node* output = callee.graph->outputs[body.first_carried_result + i];
        return Types(results.size(),
                     inference.Fail(
                         {.rule = &ir::kBranchMismatch,
                          .message = absl::StrCat(op.name(), " gives its body ",
                                                  ToString(types, *given), " as carried value ", i,
                                                  ", but gets back ", ToString(types, *returned)),
                          .related = {{output != nullptr ? output->debug_info : DebugInfo(),
                                       "the body's result is made here"}}}));
      }
      widened |= std::exchange(given, joined) != joined;
    }
    if (!widened) return results;
  }
}

// What a loop gives for carried value `i`.
const Type* Carried(const Body& body, const Types& results, size_t i) {
  const Type* given = body.arguments[body.first_carried_argument + i];
  const Type* returned = results[body.first_carried_result + i];
  return returned->is(TypeKind::kError) || given->is(TypeKind::kOptional) ? returned : given;
}

const Type* Loop(const OpView& op, Inference& inference) {
  ir::TypePool& types = inference.types();
  if (!HasSubgraphs(op, inference, 1, op.outputs() + 1)) return types.Error();
  const size_t carried = op.count() > 3 ? op.count() - 3 : 0;
  if (carried > op.outputs()) {
    return inference.Fail(
        {&kWrongArity, absl::StrCat("Loop carries ", Counted(carried, "value"), ", but has ",
                                    Counted(op.outputs(), "output"))});
  }
  if (op.At(0).is(TypeKind::kError) || op.At(1).is(TypeKind::kError)) return types.Error();
  const ir::Scalar yes = ir::Scalar::Int(1);
  const bool has_condition = op.count() > 2 && op.Has(1);
  const std::span<const ir::Dim> condition_dims =
      has_condition && op.At(1).size() == 1 ? op.At(1).dims : std::span<const ir::Dim>();
  // The body is entered only while the condition holds, unless the loop has none.
  Body body{{types.Tensor(DType::kI64, {}),
             has_condition ? types.Tensor(DType::kBool, condition_dims, {&yes, 1})
                           : types.Tensor(DType::kBool, {})},
            {nullptr, nullptr},
            2,
            1,
            carried};
  for (size_t i = 2; i < 2 + carried; ++i) {
    body.arguments.push_back(types.WithoutValues(&op.At(i)));
    body.sources.push_back(inference.node().operands[i]);
  }
  const ir::Scalar limit = op.At(0).values.size() == 1 ? op.At(0).values[0] : ir::Scalar();
  const bool never_runs = (limit.known() && limit.as_int() <= 0) || ir::Truth(op.At(1)) == false;
  const Types results = Iterate(op, inference, body, never_runs);

  const bool runs_to_limit =
      !has_condition || (ir::Truth(op.At(1)) == true && ir::Truth(*results[0]) == true);
  const ir::Dim trips = never_runs       ? 0
                        : !runs_to_limit ? ir::kUnknownDim
                        : limit.known()  ? limit.as_int()
                                         : limit.as_dim();
  Types outputs;
  for (size_t i = 0; i < op.outputs(); ++i) {
    const Type* output = i >= carried ? WithAxis(types, results[i + 1], 0, trips)
                         : never_runs ? &op.At(i + 2)
                                      : Carried(body, results, i);
    outputs.push_back(never_runs && output == types.Error() ? types.Unknown() : output);
  }
  return types.Results(outputs);
}

const Type* WithoutAxis(ir::TypePool& types, const Type* tensor, size_t axis) {
  if (axis >= tensor->dims.size()) return types.WithoutShapes(tensor);
  Ints dims(tensor->dims.begin(), tensor->dims.end());
  dims.erase(dims.begin() + static_cast<ptrdiff_t>(axis));
  return types.Tensor(tensor->dtype, dims);
}

const Type* Scan(const OpView& op, Inference& inference) {
  ir::TypePool& types = inference.types();
  if (!HasSubgraphs(op, inference, 1, op.outputs())) return types.Error();
  // In opset 8, the first input holds lengths, and all others have a batch axis.
  const bool batched = op.version() < 9;
  const size_t first = batched ? 1 : 0;
  const auto inputs = static_cast<int64_t>(op.count() - 1 - first);
  const int64_t scanned = op.Int("num_scan_inputs", 0);
  if (scanned < 1 || scanned > inputs || std::cmp_greater(inputs - scanned, op.outputs())) {
    return inference.Fail(
        {&kBadAttribute, absl::StrCat("Scan cannot scan ", scanned, " of its ", inputs,
                                      " inputs and have ", Counted(op.outputs(), "output"))});
  }
  Body body{.carried = static_cast<size_t>(inputs - scanned)};
  const Ints input_axes = op.IntList("scan_input_axes");
  const Ints output_axes = op.IntList("scan_output_axes");
  ir::Dim steps = ir::kUnknownDim;
  ir::Culprit steps_from;
  for (size_t i = 0; std::cmp_less(i, inputs); ++i) {
    const Type* type = types.WithoutValues(&op.At(first + i));
    if (batched) type = WithoutAxis(types, type, 0);
    body.sources.push_back(i < body.carried && !batched ? inference.node().operands[i] : nullptr);
    if (i >= body.carried && type->ranked) {
      const int64_t given = i - body.carried < input_axes.size() ? input_axes[i - body.carried] : 0;
      const std::optional<size_t> axis = NormalAxis(given, std::ssize(type->dims));
      if (!axis)
        return inference.Fail({&kBadAxis, absl::StrCat("Scan cannot use axis ", given, " of ",
                                                       ToString(types, *type))});
      const ir::Culprit here{first + i, ir::Culprit::Part::kDim, *axis + first};
      if (steps >= 0 && type->dims[*axis] >= 0 && type->dims[*axis] != steps) {
        return inference.Fail({&kSizeMismatch,
                               absl::StrCat("Scan needs inputs of one length, but they have ",
                                            steps, " and ", type->dims[*axis]),
                               {steps_from, here}});
      }
      if (steps < 0) std::tie(steps, steps_from) = std::pair(type->dims[*axis], here);
      type = WithoutAxis(types, type, *axis);
    }
    body.arguments.push_back(type);
  }
  const Types results = Iterate(op, inference, body, steps == 0);
  Types outputs;
  for (size_t i = 0; i < op.outputs(); ++i) {
    const size_t scan = i - body.carried;
    const Type* output =
        i < body.carried
            ? Carried(body, results, i)
            : WithAxis(types, results[i], scan < output_axes.size() ? output_axes[scan] : 0, steps);
    outputs.push_back(batched ? WithAxis(types, output, 0, op.Dim(1, 0)) : output);
  }
  return types.Results(outputs);
}

const Type* SequenceMap(const OpView& op, Inference& inference) {
  ir::TypePool& types = inference.types();
  if (!HasSubgraphs(op, inference, 1, op.outputs())) return types.Error();
  Types arguments;
  for (size_t i = 0; i + 1 < op.count(); ++i)
    arguments.push_back(op.At(i).is(TypeKind::kSequence) ? op.At(i).elements[0] : &op.At(i));
  Types results =
      Unpack(inference.Call(&op.At(op.count() - 1), arguments, {}, false), op.outputs());
  for (const Type*& result : results) {
    const Type* item = types.WithoutValues(result);
    if (item->is_tensor()) result = types.Compound(TypeKind::kSequence, {&item, 1});
  }
  return types.Results(results);
}

}  // namespace

ControlFlow FindControlFlow(std::string_view op) {
  if (op == "If") return If;
  if (op == "Loop") return Loop;
  if (op == "Scan") return Scan;
  return op == "SequenceMap" ? SequenceMap : nullptr;
}

}  // namespace irtrace::onnx
