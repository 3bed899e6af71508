#include "irtrace/ir/driver/advice.h"

#include <algorithm>
#include <deque>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "irtrace/ir/graph/rules.h"
#include "irtrace/ir/onnx/rules.h"
#include "irtrace/trace/source_frame.h"
#include "irtrace/trace/text.h"

namespace irtrace::onnx {
namespace {

using ir::Node;
using ir::NodeKind;
using ir::Value;

// How many nodes are searched on each side for one that has a line.
constexpr size_t kMaxNeighbours = 64;

bool HasUserLine(const TraceManager& traces, const Node& node) {
  const SourceFrame source = UserFrame(traces, node.debug_info);
  return source.begin.line != 0 && !source.library;
}

void InferModule(const TraceManager& traces, Diagnostic& diagnostic, Value failed) {
  if (!UserFrame(traces, failed.node->debug_info).modules.empty()) return;
  for (size_t i = 0; i < failed.node->operands.size(); ++i) {
    const Node* operand = failed.operand(i).Defining().node;
    if (operand == nullptr || !IsWeight(*operand)) continue;
    const std::string_view name = operand->name;
    const size_t dot = name.rfind('.');
    // Exporters also number their own constants, as in "input.1".
    if (dot == std::string_view::npos || name.find_first_of("/:") != std::string_view::npos ||
        name.find_first_not_of("0123456789", dot + 1) == std::string_view::npos) {
      continue;
    }
    diagnostic.SetInferredModule(std::string(name.substr(0, dot)),
                                 absl::StrCat("the weight ", name));
    return;
  }
}

const Node* EarlierWithLine(const TraceManager& traces, Value failed) {
  std::deque<Value> pending = {failed};
  for (size_t seen = 0; !pending.empty() && seen < kMaxNeighbours; ++seen, pending.pop_front()) {
    const Value value = pending.front();
    if (seen > 0 && HasUserLine(traces, *value.node)) return value.node;
    for (size_t i = 0; i < std::min(value.node->operands.size(), kMaxNeighbours); ++i) {
      const Value operand = value.operand(i).Defining();
      if (operand.node != nullptr && operand.node->kind == NodeKind::kCall)
        pending.push_back(operand);
    }
  }
  return nullptr;
}

const Node* LaterWithLine(const TraceManager& traces, const Node& failed) {
  std::vector<const Node*> reached = {&failed};
  const auto later =
      std::span(failed.graph->nodes).subspan(failed.index - failed.graph->parameters.size() + 1);
  for (const Node* node : later.first(std::min(later.size(), kMaxNeighbours))) {
    if (std::ranges::find_first_of(node->operands, reached) == node->operands.end()) continue;
    if (HasUserLine(traces, *node)) return node;
    reached.push_back(node);
  }
  return nullptr;
}

void PointAtNeighbours(const TraceManager& traces, Diagnostic& diagnostic, Value failed) {
  const auto add = [&](const Node* node, std::string_view relation) {
    if (node == nullptr) return;
    diagnostic.AddLocation(
        node->debug_info,
        absl::StrCat("the node has no line of its own; inferred from its neighbours, it comes ",
                     relation, " this ", Printable(OperatorName(*node))));
  };
  add(EarlierWithLine(traces, failed), "after");
  add(LaterWithLine(traces, *failed.node), "before");
}

// A trail that ends in an integer constant, which the exporter computed from its example input.
bool EndsInFrozenSize(const ir::Trail& trail) {
  const ir::Trail::Step& origin = trail.origin();
  const Node& node = *origin.value.node;
  const bool is_constant = node.kind == NodeKind::kConstant || OperatorName(node) == "Constant";
  return is_constant && node.kind != NodeKind::kParameter &&
         origin.fact.part == ir::Culprit::Part::kValue && !ir::IsFloat(origin.value.type()->dtype);
}

void ExplainExport(const ImportedModel& model, std::span<const ir::ReshapedInput> reshaped,
                   const ir::TypePool& types, Diagnostic& diagnostic,
                   std::span<const ir::Trail> trails) {
  std::vector<std::string> exported_for;
  for (const ir::ReshapedInput& input : reshaped) {
    const bool on_a_trail = std::ranges::any_of(trails, [&](const ir::Trail& trail) {
      return trail.origin().value.node == input.parameter;
    });
    const bool any_input_on_a_trail = std::ranges::any_of(trails, [](const ir::Trail& trail) {
      return trail.origin().value.node->kind == NodeKind::kParameter;
    });
    if (input.contradicts && (on_a_trail || !any_input_on_a_trail)) {
      exported_for.push_back(absl::StrCat(Printable(input.parameter->name), " = ",
                                          ToString(types, input.declared->dims)));
    }
  }
  if (!exported_for.empty())
    diagnostic.AddHelp(
        absl::StrCat("the model was exported for ", absl::StrJoin(exported_for, ", ")));

  const auto frozen = std::ranges::find_if(trails, EndsInFrozenSize);
  // An index or the size of a part is not the example's size, even where it depends on one.
  const bool sets_a_shape =
      diagnostic.rule().id != kIndexOutOfRange.id && diagnostic.rule().id != kSplitMismatch.id;
  if (frozen == trails.end() || reshaped.empty() || !model.from_pytorch || !sets_a_shape) return;
  const ir::Trail::Step& origin = frozen->origin();
  diagnostic.AddHelp(absl::StrCat(
      "the export froze the size ", origin.value.type()->values[origin.fact.index].as_int(),
      " into a constant; if your code computes it from the input, export with dynamic_shapes"));
}

void HelpToGetLines(const ImportedModel& model, Diagnostic& diagnostic) {
  if (!model.original.empty()) {
    if (model.has_stacks) return;
    diagnostic.AddHelp(absl::StrCat("the model records no source lines, and ",
                                    Printable(model.original),
                                    " has none for a node or value of the same name"));
  } else if ((model.optimised || model.from_dynamo) && !model.has_stacks) {
    diagnostic.AddHelp(
        "the model records no source lines, which optimisers and quantisers strip; "
        "--lines-from ORIGINAL.onnx takes them from the model as it was exported");
  } else if (model.optimised) {
    diagnostic.AddHelp(
        "if an optimiser made this node, --lines-from ORIGINAL.onnx takes its line from the model "
        "as it was exported");
  } else if (!model.has_stacks) {
    diagnostic.AddHelp(
        "the model records no source lines; to get them from PyTorch, export with "
        "torch.onnx.export(..., dynamo=True), or with verbose=True; if a tool has stripped them "
        "since, pass the export with --lines-from");
  }
}

}  // namespace

void Advise(const ImportedModel& model, std::span<const ir::ReshapedInput> reshaped,
            const ir::TypePool& types, Diagnostic& diagnostic, Value failed,
            std::span<const ir::Trail> trails) {
  const TraceManager& traces = *TraceManager::Current();
  InferModule(traces, diagnostic, failed);
  if (diagnostic.rule().id == kBiasMismatch.id) {
    diagnostic.AddNote(
        "onnxruntime does not check this, and runs the model with a bias that is not the layer's");
  }
  if (const auto lender = model.inferred_origins.find(failed.node->name);
      lender != model.inferred_origins.end()) {
    diagnostic.AddNote(
        Printable(absl::StrCat("the line is inferred from this node's names: it is that of ",
                               lender->second, " in ", model.original)));
  }
  if (diagnostic.level() != Level::kError && diagnostic.rule().id != ir::kFrozenDim.id) return;
  const bool has_line = HasUserLine(traces, *failed.node);
  if (model.has_stacks && !has_line) PointAtNeighbours(traces, diagnostic, failed);
  if (!trails.empty()) ExplainExport(model, reshaped, types, diagnostic, trails);
  if (!has_line) HelpToGetLines(model, diagnostic);
}

}  // namespace irtrace::onnx
