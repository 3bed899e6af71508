#include "irtrace/ir/analysis/input_diagram.h"

#include <algorithm>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "irtrace/trace/source_frame.h"
#include "irtrace/trace/trace_manager.h"

namespace irtrace::ir {
namespace {

constexpr size_t kMaxNodes = 24;
constexpr size_t kMaxTrailSteps = 10;

// Marks the part of the edge's type that `fact` is about.
void Mark(const TypePool& types, const Type& type, const Culprit& fact, Diagram::Edge& edge) {
  const size_t open = DTypeName(type.dtype).size();
  edge.mark_begin = fact.part == Culprit::Part::kDType ? 0 : open;
  edge.mark_end = fact.part == Culprit::Part::kDType ? open : edge.label.size();
  if (fact.part != Culprit::Part::kDim || fact.index >= type.dims.size()) return;
  edge.mark_end = open + ToString(types, type.dims.first(fact.index + 1)).size() - 1;
  edge.mark_begin = edge.mark_end - DimToString(types, type.dims[fact.index]).size();
}

}  // namespace

Diagram InputDiagram(const TypePool& types, Value failed, std::span<const Trail> trails) {
  absl::flat_hash_map<const Node*, Culprit> on_trail;
  for (const Trail& trail : trails) {
    for (const Trail::Step& step :
         std::span(trail.steps).first(std::min(trail.steps.size(), kMaxTrailSteps))) {
      on_trail.emplace(step.value.node, step.fact);
    }
  }
  Diagram diagram{absl::StrCat("the inputs of ", OperatorName(*failed.node))};
  std::vector<Value> values;
  absl::flat_hash_map<const Node*, size_t> index;
  const auto add = [&](Value value) {
    const Node& node = *value.node;
    const std::string_view name = NameOf(node);
    const TraceManager* traces = TraceManager::Current();
    index[&node] = values.size();
    diagram.nodes.push_back({
        node.kind == NodeKind::kCall ? absl::StrCat(OperatorName(node), " ", name)
                                     : std::string(name),
        traces != nullptr ? UserFrame(*traces, node.debug_info) : SourceFrame(),
        values.empty() || on_trail.contains(&node),
    });
    values.push_back(value);
  };
  add(failed);
  for (size_t user = 0; user < values.size(); ++user) {
    const Value consumer = values[user];
    for (size_t i = 0; i < consumer.node->operands.size() && diagram.edges.size() < 2 * kMaxNodes;
         ++i) {
      const Value value = consumer.operand(i).Defining();
      const Type* type = value.type();
      const auto fact = on_trail.find(value.node);
      if (type == nullptr ||
          (user > 0 && (fact == on_trail.end() || !on_trail.contains(consumer.node))))
        continue;
      if (!index.contains(value.node)) {
        if (values.size() == kMaxNodes) continue;
        add(value);
      }
      Diagram::Edge edge{index[value.node], user, ToString(types, *type, 6)};
      if (fact != on_trail.end()) Mark(types, *type, fact->second, edge);
      diagram.edges.push_back(std::move(edge));
    }
  }
  return diagram;
}

}  // namespace irtrace::ir
