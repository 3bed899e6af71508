// The passes that make fewer nodes of more: folding, merging and fusion.

#include <algorithm>
#include <array>
#include <tuple>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "irtrace/ir/analysis/analyzer.h"
#include "irtrace/ir/passes/passes.h"
#include "irtrace/trace/trace_guard.h"

namespace irtrace::ir {
namespace {

using UseCounts = absl::flat_hash_map<const Node*, size_t>;

UseCounts CountUses(const Module& module) {
  UseCounts uses;
  for (const Graph* graph : module.graphs())
    ForEachUse(*graph, [&](const Node* used) { ++uses[used]; });
  return uses;
}

// The node's type in all activations, or null unless it is sound in each.
const Type* SoundType(Module& module, const Analysis& analysis, const Node& node) {
  const Type* type = analysis.TypeOf(module.types(), node);
  if (type == nullptr || type->kind < TypeKind::kTensor) return nullptr;
  const auto failed = [&](const Activation* activation) {
    return activation->failed.contains(&node);
  };
  return std::ranges::any_of(analysis.activations.at(node.graph), failed) ? nullptr : type;
}

// Tensors whose elements were not read look alike, and so do the operators that hold them.
bool IsKnownWhole(const Node& node) {
  if (node.kind != NodeKind::kCall) return node.type->is_constant();
  return node.op->deterministic() &&
         std::ranges::all_of(node.op->spec().attributes, [](const Attribute& attribute) {
           const auto* held = std::get_if<TensorAttribute>(&attribute.value);
           return held == nullptr || held->tensor->is_constant();
         });
}

bool IsStandard(const Node* node, std::string_view name) {
  if (node == nullptr || node->op == nullptr) return false;
  const OperatorSpec& spec = node->op->spec();
  return spec.name == name && spec.domain.empty() && spec.attributes.empty() && spec.outputs == 1 &&
         spec.version >= 7 && node->operands.size() == 2 &&
         std::ranges::count(node->operands, nullptr) == 0;
}

// Whether adding `bias` can never make the product larger, which Gemm does not allow.
bool KeepsShape(const Type& product, const Type& bias) {
  if (!bias.ranked || bias.dims.size() > 2) return false;
  return std::ranges::equal(bias.dims, product.dims.last(bias.dims.size()), [](Dim added, Dim own) {
    return added == 1 || own > 1 || (added == own && own != kUnknownDim);
  });
}

}  // namespace

void FoldConstants(Module& module) {
  const Analysis analysis = Analyze(module, {.quiet = true});
  const UseCounts uses_before = CountUses(module);
  absl::flat_hash_set<const Node*> removable;
  for (Graph* graph : module.graphs()) {
    for (Node* node : graph->nodes) {
      const bool is_call = node->kind == NodeKind::kCall;
      const Type* type =
          is_call && node->op->deterministic() ? SoundType(module, analysis, *node) : nullptr;
      if (uses_before.contains(node) && (!is_call || type != nullptr)) removable.insert(node);
      if (type == nullptr || !type->is_constant()) continue;
      *node = Node{.kind = NodeKind::kConstant,
                   .debug_info = Derive(kOptimize, node->debug_info),
                   .index = node->index,
                   .graph = graph,
                   .name = node->name,
                   .label = node->label,
                   .type = type};
    }
  }
  UseCounts uses = CountUses(module);
  for (Graph* graph : module.graphs()) {
    const auto dead = [&](const Node* node) { return uses[node] == 0 && removable.contains(node); };
    for (size_t i = graph->nodes.size(); i-- > 0;) {
      if (!dead(graph->nodes[i])) continue;
      for (const Node* operand : graph->nodes[i]->operands) --uses[operand];
    }
    std::erase_if(graph->nodes, dead);
  }
  MergeEqualNodes(module);
}

void MergeEqualNodes(Module& module) {
  // The main graph's outputs keep their names.
  const absl::flat_hash_set<const Node*> outputs(module.main().outputs.begin(),
                                                 module.main().outputs.end());
  absl::flat_hash_map<const Node*, Node*> replaced;
  const auto update = [&](Node*& node) {
    if (const auto found = replaced.find(node); found != replaced.end()) node = found->second;
  };
  for (Graph* graph : module.graphs()) {
    absl::flat_hash_map<std::tuple<const Operator*, const Type*, std::vector<Node*>>, Node*> first;
    std::erase_if(graph->nodes, [&](Node* node) {
      std::ranges::for_each(node->operands, update);
      if (!IsKnownWhole(*node)) return false;
      const Type* value = node->kind == NodeKind::kConstant ? node->type : nullptr;
      Node* kept =
          first.try_emplace({node->op, value, {node->operands.begin(), node->operands.end()}}, node)
              .first->second;
      if (kept == node || outputs.contains(node)) return false;
      kept->debug_info = Fuse(kept->debug_info, node->debug_info);
      replaced[node] = kept;
      return true;
    });
  }
  for (const Graph* graph : module.graphs()) ForEachUse(*graph, update);
  module.Finish();
}

void FuseMatMulAdd(Module& module) {
  const Analysis analysis = Analyze(module, {.quiet = true});
  UseCounts uses = CountUses(module);
  const auto is_matrix = [&](const Node* node) {
    const Type* type = SoundType(module, analysis, *node);
    return type != nullptr && type->dims.size() == 2 && IsFloat(type->dtype);
  };
  absl::flat_hash_set<const Node*> fused;
  for (Graph* graph : module.graphs()) {
    for (size_t i = 0; i < graph->nodes.size(); ++i) {
      Node* add = graph->nodes[i];
      for (size_t side = 0; side < 2 && IsStandard(add, "Add"); ++side) {
        Node* product = add->operands[side];
        Node* bias = add->operands[1 - side];
        if (!IsStandard(product, "MatMul") || product->graph != graph || uses[product] != 1 ||
            !is_matrix(product) || !std::ranges::all_of(product->operands, is_matrix) ||
            bias->kind == NodeKind::kGraph) {
          continue;
        }
        const Type* bias_type = SoundType(module, analysis, *bias);
        if (bias_type == nullptr || !KeepsShape(*SoundType(module, analysis, *product), *bias_type))
          continue;
        const std::array origins = {product->debug_info, add->debug_info};
        const std::array operands = {product->operands[0], product->operands[1], bias};
        const TraceGuard from(Fusion{origins});
        const Node* gemm = module.AddCall(
            graph, add->name,
            module.GetOperator({.name = "Gemm", .version = add->op->spec().version}), operands);
        graph->nodes.pop_back();
        // The Add's node becomes the Gemm, so that its users need no change.
        std::tie(add->op, add->operands, add->debug_info) =
            std::tie(gemm->op, gemm->operands, gemm->debug_info);
        fused.insert(product);
      }
    }
    std::erase_if(graph->nodes, [&](const Node* node) { return fused.contains(node); });
  }
  module.Finish();
}

}  // namespace irtrace::ir
