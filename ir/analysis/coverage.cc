#include "irtrace/ir/analysis/coverage.h"

#include <algorithm>
#include <numeric>
#include <optional>
#include <span>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "irtrace/trace/text.h"

namespace irtrace::ir {
namespace {

constexpr std::array<std::string_view, kGapCount> kReasons = {
    "with an unknown operator", "after a node that fails", "with a constant that was not read",
    "with an operand of unknown shape", "on a path that is not taken"};

bool IsShapeless(const TypePool& types, const Type& type) {
  if (!type.is_tensor()) return type.is(TypeKind::kUnknown);
  return !type.ranked || (!type.dims.empty() && std::ranges::all_of(type.dims, [&](Dim dim) {
    return dim == kUnknownDim || (dim < 0 && types.ExprOf(dim)->fresh != 0);
  }));
}

std::optional<Gap> GapAt(const TypePool& types, const Node& node,
                         std::span<const Activation* const> activations,
                         const absl::flat_hash_set<std::string>& unread) {
  bool reached = false;
  std::optional<Gap> gap;
  const auto add = [&](Gap found) { gap = std::min(gap.value_or(found), found); };
  for (const Activation* activation : activations) {
    const Type* result = activation->TypeOf(&node);
    if (result == nullptr || result->is(TypeKind::kNever)) continue;
    reached = true;
    for (const Node* operand : node.operands) {
      const Type* type = activation->TypeOf(operand);
      if (type == nullptr) continue;
      if (type->is(TypeKind::kError)) add(Gap::kAfterFailure);
      if (!unread.empty() && unread.contains(operand->name)) add(Gap::kUnreadConstant);
      if (IsShapeless(types, *type)) add(Gap::kUnknownShape);
    }
  }
  if (!reached) return Gap::kNotReached;
  return node.op->opaque() ? Gap::kUnknownOperator : gap;
}

}  // namespace

size_t Coverage::unchecked() const { return std::reduce(gaps.begin(), gaps.end()); }

Coverage CoverageOf(const Module& module, const Analysis& analysis,
                    const absl::flat_hash_set<std::string>& unread) {
  Coverage coverage;
  for (const Graph* graph : module.graphs()) {
    std::span<const Activation* const> activations;
    if (const auto found = analysis.activations.find(graph); found != analysis.activations.end())
      activations = found->second;
    for (const Node* node : graph->nodes) {
      if (node->kind != NodeKind::kCall || IsBuiltin(*node, "get")) continue;
      ++coverage.nodes;
      if (const std::optional<Gap> gap = GapAt(module.types(), *node, activations, unread))
        ++coverage.gaps[static_cast<size_t>(*gap)];
    }
  }
  return coverage;
}

std::string ToString(const Coverage& coverage) {
  std::vector<std::string> reasons;
  for (size_t i = 0; i < kGapCount; ++i) {
    if (coverage.gaps[i] > 0) reasons.push_back(absl::StrCat(coverage.gaps[i], " ", kReasons[i]));
  }
  if (reasons.empty()) return Counted(coverage.nodes, "node");
  return absl::StrCat(coverage.nodes - coverage.unchecked(), " of ",
                      Counted(coverage.nodes, "node"),
                      "; not checked: ", absl::StrJoin(reasons, ", "));
}

}  // namespace irtrace::ir
