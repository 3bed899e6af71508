// If, Scan and SequenceMap.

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
#include "irtrace/ir/onnx/ops/subgraphs.h"

namespace irtrace::onnx {
namespace {

using ir::Type;
using ir::TypeKind;

void GiveEach(Op& op, const Types& results) {
  for (size_t output = 0; output < results.size(); ++output) op.GiveWhole(results[output], output);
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

std::string HowToChoose(const Op& op, const ir::Node& setting) {
  return absl::StrCat("to check one, give --input ", setting.name, "=",
                      DTypeName(setting.type->dtype), ToString(op.types(), setting.type->dims),
                      "{VALUE}");
}

void If(Op& op) {
  if (!CanRun(op, 2, op.outputs(), 1)) return;
  op.Require(op.At(0).size().value_or(1) == 1, kWrongRank,
             {"needs one bool as its condition, but ", op.Name(0), " has the shape ", ShapeOf{0}});
  if (op.failed()) return;
  ir::Inference& inference = op.inference();
  const Claim truth = op.Value(0) != 0;
  const auto callee = [&](bool arm) { return &op.At(op.count() - (arm ? 2 : 1)); };
  const auto call = [&](bool arm, const ir::Branch& branch) {
    return inference.Call(callee(arm), {}, {}, branch);
  };
  const auto give = [&](const Type* result) { GiveEach(op, Unpack(result, op.outputs())); };
  if (truth.truth.is_number()) return give(call(truth.holds(), {}));

  const bool by_sizes = IsBySizes(truth);
  const ir::Node* setting = by_sizes ? nullptr : inference.SettingBehind(0);
  const bool by_data = !by_sizes && setting == nullptr;
  const ir::Expr either_when = by_data ? WhenByData(op, 0) : 1;
  const auto branch = [&](bool arm) {
    const ir::Expr when = !by_sizes ? either_when : arm ? truth.truth : Not(truth.truth);
    const std::string name = arm ? "then-branch" : "else-branch";
    return ir::Branch{
        .description = by_sizes ? absl::StrCat("where ", ToString(when))
                       : setting != nullptr
                           ? absl::StrCat("in the ", name, " that ", setting->name, " chooses")
                           : absl::StrCat("in the ", name, " of ", NameOf(inference.node())),
        .when = when,
        .avoidable = setting != nullptr,
        .by_data = by_data};
  };
  const bool then_runs = inference.Try(callee(true), {}) != nullptr;
  if (then_runs != (inference.Try(callee(false), {}) != nullptr) &&
      (!by_data || inference.RunsShort(callee(!then_runs), {}))) {
    ir::Branch failing = branch(!then_runs);
    if (by_sizes) {
      inference.Require({Not(failing.when)});
    } else {
      failing.excuse = absl::StrCat(
          "this is ", failing.description, ", and the other branch runs; ",
          by_data ? "its condition may rule this case out" : HowToChoose(op, *setting));
      call(!then_runs, failing);
    }
    return give(call(then_runs, branch(then_runs)));
  }
  const ir::Arm then_arm{"the then-branch", call(true, branch(true)), callee(true)};
  const ir::Arm else_arm{"the else-branch", call(false, branch(false)), callee(false)};
  Types results = Unpack(JoinArms(inference, then_arm, else_arm, false), op.outputs());
  const Types if_true = Unpack(then_arm.result, op.outputs());
  const Types if_false = Unpack(else_arm.result, op.outputs());
  for (size_t i = 0; by_sizes && i < results.size(); ++i) {
    if (if_true[i]->ranked && if_false[i]->ranked)
      results[i] = Chosen(op.types(), truth.truth, *if_true[i], *if_false[i], results[i]);
  }
  GiveEach(op, results);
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
    {"Scan", Scan, Flow::kCalled},
    {"SequenceMap", SequenceMap, Flow::kCalled},
});

}  // namespace

Family ControlFlowFamily() { return kRows; }

}  // namespace irtrace::onnx
