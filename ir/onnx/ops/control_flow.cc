// Operators that call subgraphs, which they take as their last operands.

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "irtrace/ir/graph/builtins.h"
#include "irtrace/ir/graph/expr_text.h"
#include "irtrace/ir/graph/graph.h"
#include "irtrace/ir/graph/rules.h"
#include "irtrace/ir/onnx/ops/definitions.h"
#include "irtrace/ir/onnx/ops/op.h"

namespace irtrace::onnx {
namespace {

using ir::DType;
using ir::Type;
using ir::TypeKind;
using Types = std::vector<const Type*>;

// A carried type widens at least one step in each round, so this is far more than any loop needs.
constexpr size_t kMaxRounds = 2 * ir::kMaxRank;

void GiveAll(Op& op, const Type* type) {
  for (size_t output = 0; output < op.outputs(); ++output) op.GiveWhole(type, output);
}

// Whether the last `count` operands are graphs that each give `results` values, and the first
// `deciding` have not failed. If not, the results are given.
bool CanRun(Op& op, size_t count, size_t results, size_t deciding) {
  for (size_t i = 0; i < deciding; ++i) {
    if (op.At(i).is(TypeKind::kError)) return GiveAll(op, op.types().Error()), false;
  }
  for (size_t back = 1; back <= count; ++back) {
    const Type& callee = op.At(op.count() > back ? op.count() - back : SIZE_MAX);
    op.Require(callee.is_function(), kBadAttribute,
               {"needs ", Count{static_cast<int64_t>(count), "subgraph"}});
    // It may be an attribute of the enclosing function.
    if (callee.graph == nullptr) return false;
    op.Require(callee.graph->outputs.size() == results, kWrongArity,
               {"needs ", Count{static_cast<int64_t>(results), "output"}, " from its subgraph ",
                callee.graph->name, ", but that has ", std::ssize(callee.graph->outputs)});
  }
  return !op.failed();
}

// The `count` results of a call. A failure or an unknown result stands for each.
Types Unpack(const Type* result, size_t count) {
  if (count != 1 && result->is(TypeKind::kTuple))
    return {result->elements.begin(), result->elements.end()};
  return Types(count, result);
}

void GiveEach(Op& op, const Types& results) {
  for (size_t output = 0; output < results.size(); ++output) op.GiveWhole(results[output], output);
}

const Type* WithAxis(ir::TypePool& types, const Type* item, int64_t axis, const Size& size) {
  const std::optional<int64_t> normal = NormalAxis(axis, std::ssize(item->dims) + 1);
  if (!item->ranked || !normal) return types.WithoutShapes(item);
  Ints dims(item->dims.begin(), item->dims.end());
  dims.insert(dims.begin() + *normal, DimOf(size.expr));
  return types.Tensor(item->dtype, dims);
}

// Where sizes choose the branch, they also choose each dim of a result.
const Type* Chosen(ir::TypePool& types, ir::Expr condition, const Type& a, const Type& b,
                   const Type* joined) {
  if (!joined->ranked || &a == &b) return joined;
  const auto choose = [&](auto x, auto y) {
    return Select(condition, types.ExprOf(x), types.ExprOf(y));
  };
  Ints dims;
  for (size_t i = 0; i < a.dims.size(); ++i) dims.push_back(DimOf(choose(a.dims[i], b.dims[i])));
  std::vector<ir::Scalar> values;
  const bool has_values =
      !ir::IsFloat(a.dtype) && a.has_values && b.has_values && std::ranges::equal(a.dims, b.dims);
  for (size_t i = 0; has_values && i < a.values.size(); ++i)
    values.push_back(ir::Scalar::Of(choose(a.values[i], b.values[i])));
  return types.Tensor(joined->dtype, dims, values);
}

void If(Op& op) {
  if (!CanRun(op, 2, op.outputs(), 1)) return;
  op.Require(op.At(0).size().value_or(1) == 1, kWrongRank,
             {"needs one bool as its condition, but ", op.Name(0), " has the shape ", ShapeOf{0}});
  if (op.failed()) return;
  ir::Inference& inference = op.inference();
  const Claim truth = op.Value(0) != 0;
  const auto call = [&](bool arm, const ir::Branch& branch) {
    return inference.Call(&op.At(op.count() - (arm ? 2 : 1)), {}, {}, branch);
  };
  const auto give = [&](const Type* result) { GiveEach(op, Unpack(result, op.outputs())); };
  if (truth.truth.is_number()) return give(call(truth.holds(), {}));

  const bool by_sizes = truth.truth.symbolic() && truth.truth->fresh == 0;
  const ir::Node* setting = by_sizes ? nullptr : inference.SettingBehind(0);
  const auto branch = [&](bool arm) {
    const ir::Expr when = !by_sizes ? 1 : arm ? truth.truth : Not(truth.truth);
    const std::string name = arm ? "then-branch" : "else-branch";
    return ir::Branch{by_sizes ? absl::StrCat("where ", ToString(when))
                      : setting != nullptr
                          ? absl::StrCat("in the ", name, " that ", setting->name, " chooses")
                          : absl::StrCat("in the ", name, " of ", NameOf(inference.node())),
                      when, setting != nullptr};
  };
  if (by_sizes || setting != nullptr) {
    const bool then_runs = inference.Try(&op.At(op.count() - 2), {}) != nullptr;
    if (then_runs != (inference.Try(&op.At(op.count() - 1), {}) != nullptr)) {
      ir::Branch failing = branch(!then_runs);
      if (by_sizes) {
        inference.Require({Not(failing.when)});
      } else {
        failing.excuse = absl::StrCat("this is ", failing.description,
                                      ", and the other branch runs; to check one, give --input ",
                                      setting->name, "=", DTypeName(setting->type->dtype),
                                      ToString(op.types(), setting->type->dims), "{VALUE}");
        call(!then_runs, failing);
      }
      return give(call(then_runs, branch(then_runs)));
    }
  }
  const ir::Arm then_arm{"the then-branch", call(true, branch(true)), &op.At(op.count() - 2)};
  const ir::Arm else_arm{"the else-branch", call(false, branch(false)), &op.At(op.count() - 1)};
  Types results = Unpack(JoinArms(inference, then_arm, else_arm, false), op.outputs());
  const Types if_true = Unpack(then_arm.result, op.outputs());
  const Types if_false = Unpack(else_arm.result, op.outputs());
  for (size_t i = 0; by_sizes && i < results.size(); ++i) {
    if (if_true[i]->ranked && if_false[i]->ranked)
      results[i] = Chosen(op.types(), truth.truth, *if_true[i], *if_false[i], results[i]);
  }
  GiveEach(op, results);
}

// A subgraph that is called again and again, and passes values on to its next round.
struct Body {
  Types arguments;
  std::vector<const ir::Node*> sources;
  size_t first_carried_argument = 0;
  size_t first_carried_result = 0;
  size_t carried = 0;
  // Whether there is a first round.
  Claim runs = true;
};

Types CallOnce(const Op& op, const Body& body) {
  const Type& callee = op.At(op.count() - 1);
  const size_t count = callee.graph->outputs.size();
  if (body.runs.fails()) {
    const Type* result = op.inference().Try(&callee, body.arguments);
    return Unpack(result != nullptr ? result : op.types().Unknown(), count);
  }
  ir::Branch branch;
  if (!body.runs.holds())
    branch.description = absl::StrCat("in the body of ", NameOf(op.inference().node()));
  if (body.runs.truth.symbolic() && body.runs.truth->fresh == 0) branch.when = body.runs.truth;
  return Unpack(op.inference().Call(&callee, body.arguments, body.sources, branch), count);
}

// Calls the body until the types that it carries are stable, and returns its results.
Types Iterate(Op& op, Body body) {
  ir::TypePool& types = op.types();
  for (size_t round = 0;; ++round) {
    const Types results = CallOnce(op, body);
    // Another round would report the same fault in other words.
    if (std::ranges::count(results, types.Error()) > 0) return results;
    bool widened = false;
    for (size_t i = 0; i < body.carried; ++i) {
      const Type*& given = body.arguments[body.first_carried_argument + i];
      const Type* returned = types.WithoutValues(results[body.first_carried_result + i]);
      // A body may fill an optional that it was given, and return its content.
      if (given->is(TypeKind::kOptional) && !returned->is(TypeKind::kOptional)) continue;
      const Type* joined = round < kMaxRounds ? types.Join(given, returned) : types.Unknown();
      if (joined == nullptr) {
        const ir::Node* output =
            op.At(op.count() - 1).graph->outputs[body.first_carried_result + i];
        op.fault() = {.rule = &ir::kBranchMismatch,
                      .message = absl::StrCat(op.name(), " gives its body ",
                                              ToString(types, *given), " as carried value ", i,
                                              ", but gets back ", ToString(types, *returned)),
                      .related = {{output != nullptr ? output->debug_info : DebugInfo(),
                                   "the body's result is made here"}}};
        return results;
      }
      widened |= std::exchange(given, joined) != joined;
    }
    if (!widened) return results;
  }
}

// The same, but more precise for a body that settles in its first round, as by broadcasting.
Types Settle(Op& op, const Body& body) {
  Types first = CallOnce(op, body);
  Body next = body;
  for (size_t i = 0; i < body.carried; ++i)
    next.arguments[body.first_carried_argument + i] =
        op.types().WithoutValues(first[body.first_carried_result + i]);
  if (next.arguments == body.arguments || std::ranges::count(first, op.types().Error()) > 0)
    return first;
  const Type* second = op.inference().Try(&op.At(op.count() - 1), next.arguments);
  const bool joins = std::ranges::equal(
      body.arguments, next.arguments,
      [&](const Type* a, const Type* b) { return op.types().Join(a, b) != nullptr; });
  return joins && second != nullptr && Unpack(second, first.size()) == first ? first
                                                                             : Iterate(op, body);
}

// What a loop gives for a value that it was given and that its body returns.
const Type* Carried(ir::TypePool& types, const Claim& runs, const Type* given,
                    const Type* returned) {
  if (runs.fails()) return given;
  const Type* joined = runs.holds() ? nullptr : types.Join(given, returned);
  return types.WithoutValues(joined != nullptr ? joined : returned);
}

// The body's own word on the rank of its counter or its condition decides.
const Type* Single(const Op& op, size_t parameter, DType dtype, int64_t rank, ir::Scalar value) {
  const auto& parameters = op.At(op.count() - 1).graph->parameters;
  const Type* declared = parameter < parameters.size() ? parameters[parameter]->type : nullptr;
  if (declared != nullptr && declared->ranked && parameter == 0) rank = std::ssize(declared->dims);
  return op.types().Tensor(dtype, Ints(std::max<int64_t>(rank, 0), 1), {&value, 1});
}

void Loop(Op& op) {
  if (!CanRun(op, 1, op.outputs() + 1, 2)) return;
  const size_t carried = op.count() > 3 ? op.count() - 3 : 0;
  op.Require(carried <= op.outputs(), kWrongArity,
             {"carries ", Count{static_cast<int64_t>(carried), "value"}, ", but has ",
              Count{static_cast<int64_t>(op.outputs()), "output"}});
  const bool has_condition = op.count() > 2 && op.Has(1);
  op.NeedScalar(0);
  if (has_condition) op.NeedScalar(1);
  if (op.failed()) return;
  // The body is entered only while the condition holds.
  Body body{{Single(op, 0, DType::kI64, 0, {}),
             Single(op, 1, DType::kBool, has_condition ? op.Rank(1) : 0, ir::Scalar::Int(1))},
            {nullptr, nullptr},
            2,
            1,
            carried};
  for (size_t i = 2; i < 2 + carried; ++i) {
    body.arguments.push_back(op.types().WithoutValues(&op.At(i)));
    body.sources.push_back(op.inference().node().operands[i]);
  }
  const Claim starts = !has_condition || op.Value(1) != 0;
  body.runs = starts && (!op.Has(0) || op.Value(0) > 0);
  const Types results = Settle(op, body);
  const bool to_limit = starts.holds() && ir::Truth(*results[0]) == true;
  const Size trips = body.runs.fails() ? 0 : to_limit ? Max(op.Value(0), 0) : Size();
  for (size_t i = 0; i < op.outputs(); ++i) {
    // Without a round, onnxruntime takes the shape of an item from what the model records.
    const Type* item =
        body.runs.fails() ? op.types().WithoutShapes(results[i + 1]) : results[i + 1];
    op.GiveWhole(i < carried ? Carried(op.types(), body.runs, &op.At(i + 2), results[i + 1])
                             : WithAxis(op.types(), item, 0, trips),
                 i);
  }
}

const Type* WithoutAxis(ir::TypePool& types, const Type* tensor, int64_t axis) {
  if (axis >= std::ssize(tensor->dims)) return types.WithoutShapes(tensor);
  Ints dims(tensor->dims.begin(), tensor->dims.end());
  dims.erase(dims.begin() + axis);
  return types.Tensor(tensor->dtype, dims);
}

// Item `i` of an attribute that has one for each of `count` values, or else 0.
int64_t ItemOf(Op& op, std::string_view attribute, int64_t count, int64_t i) {
  const std::span<const int64_t> list = op.IntList(attribute);
  op.Require(list.empty() || std::ssize(list) == count, kBadAttribute,
             {"needs ", count, " ", attribute, ", but got ", list});
  const int64_t item = i < std::ssize(list) ? list[i] : 0;
  op.Require(!attribute.ends_with("directions") || item == 0 || item == 1, kBadAttribute,
             {"needs ", attribute, " of 0 or 1, but got ", list});
  return item;
}

void KeepsItsShape(Op& op, size_t i, const Type& given, const Type& returned) {
  if (!given.ranked || !returned.ranked) return;
  Claim same = given.dims.size() == returned.dims.size();
  for (size_t axis = 0; axis < given.dims.size() && !same.fails(); ++axis)
    same = same && Size(op.types().ExprOf(given.dims[axis]), {}) ==
                       Size(op.types().ExprOf(returned.dims[axis]), {});
  op.Require(same, kSizeMismatch,
             {"needs a state that keeps its shape, but ", op.Name(i), " is ", ShapeOf{i},
              " and comes back as ", ToString(op.types(), returned.dims)});
}

void Scan(Op& op) {
  ir::TypePool& types = op.types();
  if (!CanRun(op, 1, op.outputs(), op.count())) return;
  // In opset 8, the first input holds lengths, and all others have a batch axis.
  const int64_t batched = op.version() < 9 ? 1 : 0;
  const int64_t inputs = static_cast<int64_t>(op.count()) - 1 - batched;
  const int64_t scanned = op.Int("num_scan_inputs", 0);
  const auto outputs = static_cast<int64_t>(op.outputs());
  op.Require(
      scanned >= 1 && scanned <= inputs && inputs - scanned <= outputs, kBadAttribute,
      {"cannot scan ", scanned, " of its ", inputs, " inputs and have ", Count{outputs, "output"}});
  if (op.failed()) return;
  const int64_t states = inputs - scanned;
  Body body;
  Size steps;
  for (int64_t i = 0; i < inputs; ++i) {
    const Type* type = types.WithoutValues(&op.At(batched + i));
    if (batched == 1) type = WithoutAxis(types, type, 0);
    body.sources.push_back(i < states && batched == 0 ? op.inference().node().operands[i]
                                                      : nullptr);
    if (i >= states) {
      ItemOf(op, batched == 1 ? "directions" : "scan_input_directions", scanned, i - states);
      const std::optional<int64_t> axis =
          op.Axis(batched + i, ItemOf(op, "scan_input_axes", scanned, i - states) + batched);
      if (axis)
        steps = op.Equal(kSizeMismatch, "inputs of one length", steps, op.Dim(batched + i, *axis));
      if (axis) type = WithoutAxis(types, type, *axis - batched);
    }
    body.arguments.push_back(type);
  }
  if (op.failed()) return;
  body.runs = steps > 0;
  const Types results = CallOnce(op, body);
  for (int64_t i = 0; i < outputs; ++i) {
    const Type* result = types.WithoutValues(results[i]);
    if (i < states) {
      KeepsItsShape(op, batched + i, *body.arguments[i], *result);
    } else {
      ItemOf(op, "scan_output_directions", outputs - states, i - states);
      const int64_t axis = ItemOf(op, "scan_output_axes", outputs - states, i - states);
      op.Require(!result->ranked || NormalAxis(axis, std::ssize(result->dims) + 1).has_value(),
                 kBadAxis,
                 {"cannot stack results of rank ", std::ssize(result->dims), " on axis ", axis});
      result = WithAxis(types, result, axis, steps);
    }
    op.GiveWhole(batched == 1 ? WithAxis(types, result, 0, op.Dim(1, 0)) : result, i);
  }
}

void SequenceMap(Op& op) {
  if (!CanRun(op, 1, op.outputs(), op.count())) return;
  // Element 0 of a sequence stands for any item, and those after it are its items.
  const size_t length = op.At(0).elements.size();
  bool listed = op.At(0).listed && length > 1;
  for (size_t i = 1; i + 1 < op.count(); ++i)
    listed &= !op.At(i).is(TypeKind::kSequence) || op.At(i).elements.size() == length;
  std::vector<Types> items(op.outputs());
  for (size_t item = listed ? 1 : 0; item < (listed ? length : 1); ++item) {
    Body body{.runs = !op.At(0).listed || length > 1};
    for (size_t i = 0; i + 1 < op.count(); ++i)
      body.arguments.push_back(op.At(i).is(TypeKind::kSequence) ? op.At(i).elements[item]
                                                                : &op.At(i));
    const Types results = CallOnce(op, body);
    if (std::ranges::count(results, op.types().Error()) > 0) return GiveAll(op, op.types().Error());
    for (size_t output = 0; output < op.outputs(); ++output)
      items[output].push_back(results[output]);
  }
  for (size_t output = 0; output < op.outputs(); ++output) {
    const bool empty = op.At(0).listed && length == 1;
    const Type* all = op.types().Listed(empty ? Types() : items[output], items[output][0]);
    op.GiveWhole(listed || empty ? all : op.types().WithoutValues(all), output);
  }
}

constexpr std::array kRows = std::to_array<Definition>({
    {"If", If, Flow::kCalled, Only(0)},
    {"Loop", Loop, Flow::kCalled, Only(0) | Only(1)},
    {"Scan", Scan, Flow::kCalled},
    {"SequenceMap", SequenceMap, Flow::kCalled},
});

}  // namespace

Family ControlFlowFamily() { return kRows; }

}  // namespace irtrace::onnx
